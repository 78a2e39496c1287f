// Package sound owns the arithmetic of sampled sound: changing its rate, and the power spectra of its frames.
package sound

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// A Resampler changes the sample rate by band-limited interpolation, with a windowed sinc. Tones under 90% of the
// lower rate's Nyquist frequency pass, and those over 110% are removed, both to about 10⁻⁴.
type Resampler struct {
	up, down int           // the ratio of the rates, in lowest terms
	taps     kernel.Matrix // a filter for each position between two samples
}

// NewResampler prepares to go from one rate to another.
func NewResampler(from, to int) *Resampler {
	const crossings, finest = 32, 1 << 14 // the sinc's zeros on each side; the positions between two of those
	common := from
	for rest := to; rest != 0; {
		common, rest = rest, common%rest
	}
	r := &Resampler{up: to / common, down: from / common}
	band := min(1, float64(to)/float64(from))
	reach := crossings / band
	r.taps = kernel.NewMatrix(min(r.up, int(math.Ceil(finest*band))), kernel.Padded(2*int(reach)+2))
	for phase := range r.taps.Rows {
		taps := r.taps.Row(phase)
		for i := range taps {
			distance := float64(i-r.lead()) - float64(phase)/float64(r.taps.Rows)
			taps[i] = sinc(band*distance) * blackman(distance/reach)
		}
		floats.Scale(1/kernel.Sum(taps), taps)
	}
	return r
}

// lead counts the taps before the one for the sample at or just before a position.
func (r *Resampler) lead() int { return r.taps.Cols/2 - 1 }

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// blackman is that window over −1 to 1.
func blackman(x float64) float64 {
	if math.Abs(x) >= 1 {
		return 0
	}
	return 0.42 + float64(0.5*math.Cos(math.Pi*x)) + float64(0.08*math.Cos(2*math.Pi*x))
}

// Length counts the samples that some become at another rate.
func Length(samples, from, to int) int { return (samples*to + from - 1) / from }

// Resample fills dst from src, with silence beyond its ends. Both hold a sample of each channel in turn.
func (r *Resampler) Resample(ctx context.Context, dst, src []float64, channels int) error {
	const stretch = 1 << 14 // samples of the source that one goroutine takes at a time
	each := min(stretch, Length(stretch, r.down, r.up))
	return parallel.Ranges(ctx, len(dst)/channels, each, func(first, end int) error {
		start := first * r.down / r.up
		near := make([]float64, (end-1)*r.down/r.up-start+r.taps.Cols)
		for channel := range channels {
			for i := range near {
				if at := (start-r.lead()+i)*channels + channel; at >= 0 && at < len(src) {
					near[i] = src[at]
				}
			}
			for t := first; t < end; t++ {
				whole, fraction := t*r.down/r.up, t*r.down%r.up
				dst[t*channels+channel] = kernel.Dot(r.taps.Row(fraction*r.taps.Rows/r.up), near[whole-start:][:r.taps.Cols])
			}
		}
		return nil
	})
}
