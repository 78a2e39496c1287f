package source_test

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages"
)

func wav(coding, channels, bits int, rate uint32, samples any) string {
	body, _ := binary.Append(nil, binary.LittleEndian, samples)
	head, _ := binary.Append([]byte("RIFF????WAVEodd \x01\x00\x00\x00x\x00fmt \x10\x00\x00\x00"), binary.LittleEndian, struct {
		Coding, Channels uint16
		Rate, Bytes      uint32
		Frame, Bits      uint16
		Data             [4]byte
		Size             uint32
	}{uint16(coding), uint16(channels), rate, 0, uint16(channels * bits / 8), uint16(bits), [4]byte([]byte("data")), uint32(len(body))})
	return string(head) + string(body)
}

// sized is two samples, with any size in their header.
func sized(size uint32) string {
	whole := wav(1, 1, 16, 8000, []int16{1 << 14, -1 << 15})
	return whole[:50] + string(binary.LittleEndian.AppendUint32(nil, size)) + whole[54:]
}

func rf64(size uint64) string {
	sizes, _ := binary.Append([]byte("RF64\xff\xff\xff\xffWAVEds64\x1c\x00\x00\x00"), binary.LittleEndian, []uint64{0, size, 0})
	return string(sizes) + "\x00\x00\x00\x00" + sized(math.MaxUint32)[12:]
}

var wavCases = map[string]string{
	wav(1, 1, 8, 8000, []uint8{192, 0}):                                     "sample=0.5|-1",
	wav(1, 2, 16, 8000, []int16{1 << 14, 0, -1 << 15, 0}):                   "sample=0.25|-0.5",
	wav(1, 1, 24, 8000, []uint8{0, 0, 0x40, 0, 0, 0x80}):                    "sample=0.5|-1",
	wav(1, 1, 32, 8000, []int32{1 << 30, math.MinInt32}):                    "sample=0.5|-1",
	wav(3, 1, 32, 8000, []float32{0.5, -2}):                                 "sample=0.5|-2",
	wav(3, 1, 64, 8000, []float64{0.5, math.NaN()}):                         "error: 7_ann.wav: the file holds the sample NaN",
	wav(2, 1, 4, 8000, []uint8{1, 2}):                                       "error: convert it to PCM",
	wav(7, 1, 8, 8000, []uint8{0x80, 0x7e}):                                 "sample=0.9803466796875|-0.000244140625", // 32124 and −8
	wav(6, 1, 8, 8000, []uint8{0xaa, 0x55}):                                 "sample=0.984375|-0.000244140625",        // 32256 and −8
	sized(0):                                                                "sample=0.5|-1",
	sized(0x7fff0000):                                                       "sample=0.5|-1",
	sized(0x7fffefff):                                                       "sample=0.5|-1",
	sized(math.MaxUint32):                                                   "sample=0.5|-1",
	sized(1 << 30):                                                          "error: the file is truncated",
	sized(0)[:54] + "LIST\x00\x00\x00\x00":                                  "error: 7_ann.wav has no samples",
	rf64(4) + "LIST\x00\x00\x00\x00":                                        "sample=0.5|-1",
	sized(0) + "LIST\x04\x00\x00\x00INFO":                                   "sample=0.5|-1",
	sized(0x7fff0000) + "cue \x01\x00\x00\x00x\x00LIST\x04\x00\x00\x00INFO": "sample=0.5|-1",
	rf64(0):                                 "sample=0.5|-1",
	rf64(1 << 33):                           "error: the file is truncated",
	wav(1, 1, 16, 8000, []int16{1, 2})[:56]: "error: 7_ann.wav: the file is truncated",
}

func TestWAV(t *testing.T) {
	for contents, want := range wavCases {
		if !strings.HasPrefix(want, "error") {
			want = "file=7_ann.wav|7_ann.wav digit=7|7 who=ann|ann position=1|2 " + want
		}
		check(t, read(t, "wav", save(t, t.TempDir(), "7_ann.wav", contents), object{"pattern": "{digit}_{who}.wav"}), want)
	}
}

func TestSoundPastTheCountedSamplesIsReported(t *testing.T) {
	for _, rest := range []string{strings.Repeat("\x01\x02", 100), wav(1, 1, 8, 8000, make([]uint8, 146))} {
		check(t, read(t, "wav", save(t, t.TempDir(), "a.wav", sized(4)+rest), nil), "warning: a.wav has 200 bytes after the samples")
	}
}

func TestRatesAreMadeOne(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "a.wav", wav(1, 1, 8, 8000, slices.Repeat([]uint8{192}, 200)))
	save(t, dir, "b.WAV", wav(1, 1, 8, 16000, slices.Repeat([]uint8{64}, 400)))
	for given, rate := range map[int]int{0: 8000, 12000: 12000} {
		product, _, err := stages.All().Call(t.Context(), contract.Unobserved{}, "source", "wav", object{"path": dir, "rate": given})
		if err != nil {
			t.Fatal(err)
		}
		s, each := product.(*data.Set), rate/40
		if s.Rate != float64(rate) || s.Rows() != 2*each || math.Abs(s.Values[each/2]-0.5)+math.Abs(s.Values[each+each/2]+0.5) > 1e-12 {
			t.Errorf("with rate = %d, there are %d samples at %v Hz", given, s.Rows(), s.Rate)
		}
	}
	save(t, dir, "c.wav", wav(1, 1, 8, 3, []uint8{1}))
	check(t, read(t, "wav", dir, nil), "error: a.wav has 8000 Hz, which is too far from 3 Hz")
}

func TestAnEmptyRecordingMakesNoSequence(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "a.wav", wav(1, 1, 8, 4000, []uint8{}))
	save(t, dir, "b.wav", wav(1, 1, 8, 8000, []uint8{192, 0}))
	check(t, read(t, "wav", dir, nil), `file=b.wav|b.wav position=1|2 sample=0.5|-1 warning: 1 of 2 files have no samples, so they make no sequence: "a.wav"`)
}

func FuzzWAV(f *testing.F) { fuzz(f, "wav", wavCases) }
