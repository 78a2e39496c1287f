package source

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// WAV is source "wav".
var WAV = declare[wavArguments]("wav", "Reads WAV files of 8 to 32 bits or of floats. Each is a sequence of the feature sample, from −1 to 1, with the column file.")

type wavArguments struct {
	table.Files
	Channels string `baum:"channels" default:"mix" choices:"mix separate" help:"Whether to average the channels, or keep them as the features sample_1, sample_2 and so on."`
}

func (a *wavArguments) Reads(dir string) ([]plugins.File, error) {
	return a.Find(dir, Extensions["wav"]...)
}

func (a *wavArguments) read(ctx context.Context, _ *plugins.Run, files []plugins.File) (*data.Set, error) {
	pattern, err := table.NewPattern("pattern", a.Pattern)
	if err != nil {
		return nil, err
	}
	sounds := make([]sound, len(files))
	if err := eachFile(ctx, files, func(i int, f *os.File) error { return sounds[i].describe(f) }); err != nil {
		return nil, err
	}
	var r records
	for i, s := range sounds {
		switch first := sounds[0]; {
		case s.Rate != first.Rate:
			return nil, fmt.Errorf("the sample rates differ: %s has %d Hz, and %s has %d Hz; resample them to one", files[0].Name, first.Rate, files[i].Name, s.Rate)
		case s.Channels != first.Channels && a.Channels != "mix":
			return nil, fmt.Errorf("%s has %d channels, and %s has %d", files[0].Name, first.Channels, files[i].Name, s.Channels)
		}
		names, values, err := table.NameColumns(files[i].Name, pattern)
		if err == nil {
			err = r.add(files[i].Name, s.frames, append([]string{"file"}, names...), append([]string{files[i].Name}, values...))
		}
		if err != nil {
			return nil, err
		}
	}
	set := data.Set{Features: data.NumberFeatures("sample"), Rate: float64(sounds[0].Rate)}
	for c := 0; a.Channels != "mix" && c < int(sounds[0].Channels); c++ {
		set.Features = append(set.Features[:c], data.Feature{Name: fmt.Sprint("sample_", c+1)})
	}
	width := len(set.Features)
	set.Values = memory.Allocate[float64](r.rows() * width)
	err = eachFile(ctx, files, func(i int, f *os.File) error {
		return sounds[i].decode(f, set.Values[int(r.starts[i])*width:int(r.starts[i+1])*width])
	})
	if err != nil {
		return nil, err
	}
	return r.adopt(set, a.Label, map[string]any{"channels": a.Channels})
}

func eachFile(ctx context.Context, files []plugins.File, use func(i int, f *os.File) error) error {
	return parallel.Each(ctx, len(files), func(i int) error {
		return table.Guard(files[i].Name, func() error {
			f, err := os.Open(files[i].Path)
			if err != nil {
				return err
			}
			defer f.Close()
			return use(i, f)
		})
	})
}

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
	extensibleCoding = 0xfffe
)

// A sound is where a file's samples are, and how they are coded.
type sound struct {
	format
	offset int64
	frames int
}

func (s *sound) describe(f io.ReadSeeker) error {
	length, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var chunk [8 + 28]byte
	read := func(offset int64) {
		clear(chunk[:])
		if _, err := f.Seek(offset, io.SeekStart); err == nil {
			_, _ = io.ReadFull(f, chunk[:]) // A short chunk ends in zeros, which the checks below refuse.
		}
	}
	read(0)
	if string(chunk[:4]) != "RIFF" || string(chunk[8:12]) != "WAVE" {
		return errors.New("the file is not a WAV file in the RIFF format")
	}
	for offset := int64(12); offset+8 <= length; {
		read(offset)
		size := int64(binary.LittleEndian.Uint32(chunk[4:]))
		switch offset += 8; string(chunk[:4]) {
		case "fmt ":
			_, _ = binary.Decode(chunk[8:], binary.LittleEndian, &s.format)
		case "data":
			if size >= 0x7ffff000 && size > length-offset { // A recorder that could not seek wrote no size.
				size = length - offset
			}
			return s.locate(offset, size, length)
		}
		offset += size + size%2
	}
	return errors.New("the file is truncated: it has no samples")
}

func (s *sound) locate(offset, size, length int64) error {
	if s.Coding == extensibleCoding {
		s.Coding = uint16(s.SubCoding)
	}
	width := int(s.Bits+7) / 8
	switch {
	case s.Channels == 0 || s.Rate == 0 || s.Rate > 1<<20 || int(s.FrameSize) != width*int(s.Channels) && s.Coding == integerCoding:
		return errors.New("the file is damaged: its format makes no sense")
	case (s.Coding != integerCoding || width < 1 || width > 4) && (s.Coding != floatCoding || width != 4 && width != 8):
		return fmt.Errorf("the file is compressed (coding %d, %d bits); convert it to PCM", s.Coding, s.Bits)
	case size > length-offset:
		return fmt.Errorf("the file is truncated: it has %d of its %d bytes of samples", length-offset, size)
	}
	s.offset, s.frames = offset, int(size)/width/int(s.Channels)
	return nil
}

// decode fills dst with each sample or, if it has room for only one a frame, with each frame's mean.
func (s *sound) decode(f io.ReaderAt, dst []float64) error {
	const framesEach = 1 << 14
	width, together := int(s.Bits+7)/8, s.frames*int(s.Channels)/len(dst)
	buffer, offset := make([]byte, min(len(dst), framesEach)*together*width), s.offset
	for ; len(dst) > 0; dst = dst[min(len(dst), framesEach):] {
		out := dst[:min(len(dst), framesEach)]
		bytes := buffer[:len(out)*together*width]
		if count, err := f.ReadAt(bytes, offset); count < len(bytes) {
			return err
		}
		offset += int64(len(bytes))
		for i := range out {
			sum := 0.0
			for range together {
				sum, bytes = sum+s.sample(bytes[:width]), bytes[width:]
			}
			out[i] = sum / float64(together)
			if !(math.Abs(sum) <= table.Largest) {
				return fmt.Errorf("the file holds the sample %v", sum)
			}
		}
	}
	return nil
}

func (s *sound) sample(b []byte) float64 {
	switch len(b) {
	case 1:
		return (float64(b[0]) - 128) / (1 << 7)
	case 2:
		return float64(int16(binary.LittleEndian.Uint16(b))) / (1 << 15)
	case 3:
		return float64(int32(b[0])<<8|int32(b[1])<<16|int32(b[2])<<24) / (1 << 31)
	case 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	if s.Coding == floatCoding {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return float64(int32(binary.LittleEndian.Uint32(b))) / (1 << 31)
}
