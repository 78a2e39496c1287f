package source

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/stages/source/table"
)

// format is the fmt chunk, with the part that only extensible files have.
type format struct {
	Coding, Channels    uint16
	Rate, BytesASecond  uint32
	FrameSize, Bits     uint16
	Extra, ValidBits    uint16
	Speakers, SubCoding uint32
}

const (
	integerCoding    = 1
	floatCoding      = 3
	aLawCoding       = 6
	muLawCoding      = 7
	extensibleCoding = 0xfffe
)

// A recording is where a file's samples are, and how they are coded.
type recording struct {
	format
	offset int64
	frames int
	unread int64 // bytes after the samples that are no chunk of the file
}

func (r *recording) width() int { return (int(r.Bits) + 7) / 8 }

func (r *recording) decoder() func([]float64, []byte) {
	return decoders[[2]int{int(r.Coding), r.width()}]
}

// A chunk is the start of one of a file's parts.
type chunk struct {
	Name [4]byte
	Size uint32
	Body [28]byte
}

const chunkHeader = 8

// chunkAt pads a short chunk with zeros, which the checks on it then refuse.
func chunkAt(f io.ReaderAt, offset int64) (c chunk) {
	bytes := make([]byte, binary.Size(c))
	_, _ = f.ReadAt(bytes, offset)
	_, _ = binary.Decode(bytes, binary.LittleEndian, &c)
	return c
}

// describe walks the chunks up to the samples. RF64 and BW64 are WAV with the true size in a chunk of its own.
func (r *recording) describe(f io.ReaderAt, length int64) error {
	head := chunkAt(f, 0)
	if kind := string(head.Name[:]); kind != "RIFF" && kind != "RF64" && kind != "BW64" || string(head.Body[:4]) != "WAVE" {
		return errors.New("the file is not a WAV file in the RIFF or RF64 format")
	}
	long := int64(math.MaxUint32)
	for offset := int64(12); offset+chunkHeader <= length; {
		c := chunkAt(f, offset)
		offset += chunkHeader
		size := int64(c.Size)
		switch string(c.Name[:]) {
		case "ds64":
			long = int64(binary.LittleEndian.Uint64(c.Body[8:]))
		case "fmt ":
			_, _ = binary.Decode(c.Body[:], binary.LittleEndian, &r.format)
		case "data":
			if size == math.MaxUint32 {
				size = long
			}
			if isPlaceholder(size) && !endsChunk(f, offset+size+size%2, length) || size < 0 {
				size = endOfSamples(f, offset, length) - offset
			}
			r.unread = strayBytes(f, offset+size+size%2, length)
			return r.locate(offset, size, length)
		}
		offset += size + size%2
	}
	return errors.New("the file is truncated: it has no samples")
}

// isPlaceholder knows the sizes that recorders write when they cannot go back: 0, or about the most that 31 or 32 bits hold.
func isPlaceholder(size int64) bool {
	const slack = 1 << 17
	return size == 0 || size >= 1<<31-slack && size <= 1<<31 || size >= 1<<32-slack && size < 1<<32
}

// endOfSamples finds where uncounted samples stop: at the chunks of tags that a streaming recorder adds last, if any.
// Sound passes for such a chunk only if it spells both the name and the exact distance to the end.
func endOfSamples(f io.ReaderAt, offset, length int64) int64 {
	const longestTags = 1 << 16
	first := max(offset, length-longestTags)
	tail := make([]byte, length-first)
	_, _ = f.ReadAt(tail, first) // Reading the samples reports a failure.
	end := int64(len(tail))
	for at := end - chunkHeader; at >= 0; at-- {
		size := int64(binary.LittleEndian.Uint32(tail[at+4:]))
		room := end - at - chunkHeader
		if (room == size || room == size+size%2) && slices.Contains([]string{"LIST", "cue ", "id3 ", "ID3 "}, string(tail[at:at+4])) {
			end = at
		}
	}
	return first + end
}

// endsChunk reports whether the file ends at an offset, or another chunk starts there.
func endsChunk(f io.ReaderAt, offset, length int64) bool {
	c := chunkAt(f, offset)
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	return offset == length || !strings.ContainsFunc(string(c.Name[:]), unprintable) && offset+chunkHeader+int64(c.Size) <= length
}

// strayBytes counts what follows the samples, unless that is a chunk or a tag. A recorder that stopped short leaves sound
// there, and so does joining two files.
func strayBytes(f io.ReaderAt, offset, length int64) int64 {
	const longestTag = 128
	c := chunkAt(f, offset)
	name := string(c.Name[:])
	if length-offset <= longestTag || strings.HasPrefix(name, "ID3") || name != "RIFF" && endsChunk(f, offset, length) {
		return 0
	}
	return length - offset
}

func (r *recording) locate(offset, size, length int64) error {
	if r.Coding == extensibleCoding {
		r.Coding = uint16(r.SubCoding)
	}
	switch {
	case r.Channels == 0 || r.Rate == 0 || r.Rate > highestRate || int(r.FrameSize) != r.width()*int(r.Channels) && r.Coding == integerCoding:
		return errors.New("the file is damaged: its format makes no sense")
	case r.decoder() == nil:
		return fmt.Errorf("the file is compressed (coding %d, %d bits); convert it to PCM", r.Coding, r.Bits)
	case size > length-offset:
		return fmt.Errorf("the file is truncated: it has %d of its %d bytes of samples", length-offset, size)
	}
	r.offset = offset
	r.frames = int(size) / r.width() / int(r.Channels)
	return nil
}

// decode fills dst with each sample or, if it has room for only one a frame, with each frame's mean.
func (r *recording) decode(f io.ReaderAt, dst []float64) error {
	const samplesEach = 1 << 16
	together := r.frames * int(r.Channels) / len(dst)
	each := min(len(dst), samplesEach/together)
	bytes, offset := make([]byte, each*together*r.width()), r.offset
	var channels []float64
	for out := range slices.Chunk(dst, each) {
		bytes = bytes[:len(out)*together*r.width()]
		if count, err := f.ReadAt(bytes, offset); count < len(bytes) {
			return err
		}
		offset += int64(len(bytes))
		if together == 1 {
			r.decoder()(out, bytes)
			continue
		}
		channels = slices.Grow(channels[:0], len(out)*together)[:len(out)*together]
		r.decoder()(channels, bytes)
		mix(out, channels, together)
	}
	for i := 0; r.Coding == floatCoding && i < len(dst); i++ {
		if !(math.Abs(dst[i]) <= table.Largest) {
			return fmt.Errorf("the file holds the sample %v", dst[i])
		}
	}
	return nil
}

func mix(dst, samples []float64, channels int) {
	for i := range dst {
		sum := 0.0
		for _, sample := range samples[i*channels:][:channels] {
			sum += sample
		}
		dst[i] = sum / float64(channels)
	}
}
