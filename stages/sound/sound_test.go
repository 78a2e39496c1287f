package sound

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

func TestPowerIsThatOfTheDefinition(t *testing.T) {
	for _, size := range []int{2, 3, 8, 45, 97, 200, 256, 512} {
		random := chance.NewRandom(uint64(size))
		samples, offsets, taper := make([]float64, size+3*Frames), make([]int, Frames), kernel.NewMatrix(size, Frames)
		for i := range samples {
			samples[i] = random.NormFloat64()
		}
		for frame := range offsets {
			offsets[frame] = 3 * frame
		}
		for i := range size {
			taper.RowRange(i, 1).Fill(random.Float64())
		}
		plan, err := NewPlan(size)
		if err != nil {
			t.Fatal(err)
		}
		power := plan.NewSpectrum().Power(samples, offsets, taper)
		for bin := range size/2 + 1 {
			frame, sum := random.IntN(Frames), 0i
			for i := range size {
				sum += cmplx.Rect(samples[offsets[frame]+i]*taper.At(i, 0), -2*math.Pi*float64(bin*i)/float64(size))
			}
			if want := real(sum * cmplx.Conj(sum)); math.Abs(power.At(bin, frame)-want) > 1e-9 {
				t.Fatalf("of %d samples, bin %d has %v, want %v", size, bin, power.At(bin, frame), want)
			}
		}
	}
	if _, err := NewPlan(262139); err == nil {
		t.Error("a vast prime is planned")
	}
}

// The first channel has a tone that both rates hold, and the second one that only the higher does.
func TestResamplingKeepsTonesAndFoldsNoneBack(t *testing.T) {
	for _, rates := range [][2]int{{16000, 8000}, {44100, 16000}, {8000, 11025}, {48000, 44101}} {
		from, to := rates[0], rates[1]
		tone := func(share float64, sample, rate int) float64 {
			return math.Sin(share * math.Pi * float64(min(from, to)) * float64(sample) / float64(rate))
		}
		var src []float64
		for i := range from / 2 {
			src = append(src, tone(0.9, i, from), 0)
			if 10*from > 11*to {
				src[2*i+1] = tone(1.1, i, from)
			}
		}
		r := NewResampler(from, to)
		dst := make([]float64, 2*Length(from/2, from, to))
		if err := r.Resample(t.Context(), dst, src, 2); err != nil || len(dst) != 2*((to+1)/2) {
			t.Fatal(err, len(dst))
		}
		for i := 100; i < to/2-100; i++ {
			if math.Abs(dst[2*i]-tone(0.9, i, to)) > 3e-4 || math.Abs(dst[2*i+1]) > 3e-4 {
				t.Fatalf("from %d to %d Hz, sample %d is %v, want %v and 0", from, to, i, dst[2*i:][:2], tone(0.9, i, to))
			}
		}
	}
}
