package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// MFCC is transform "mfcc".
var MFCC = data.DeclareTransform("mfcc", "Turns sound into frames of mel-frequency cepstral coefficients, named mfcc_0, mfcc_1 and so on.",
	func(_ context.Context, a *mfccArguments) (cepstrum, data.Traits, error) {
		return cepstrum{a.Settings, a.Data.Rate}, data.Traits{LooksAhead: a.Settings.DynamicRange > 0}, nil
	})

type mfccArguments struct {
	data.Input
	Settings mfccSettings `baum:",inline"`
}

type mfccSettings struct {
	Coefficients int     `baum:"coefficients" default:"13" range:"1 512" help:"How many coefficients to keep."`
	Window       float64 `baum:"window" default:"0.025" range:"0.001 1" help:"The length of a frame's Hann window, in seconds."`
	Step         float64 `baum:"step" default:"0.01" range:"0.0005 10" help:"The time between frames, in seconds."`
	FFTSize      int     `baum:"fft_size" range:"0 262144" help:"The default is the least power of two that holds a window. A size that is no power of two is slower, a prime one by far."`
	Filters      int     `baum:"filters" default:"26" range:"1 512" help:"The number of mel filters."`
	Low          float64 `baum:"low" range:"0 1e6" help:"The lowest frequency, in hertz."`
	High         float64 `baum:"high" range:"0 1e6" help:"The highest frequency. The default is half the sample rate."`
	Preemphasis  float64 `baum:"preemphasis" range:"0 1" help:"Takes this much of each sample from the next, which lifts high frequencies. 0.97 is usual."`
	DynamicRange float64 `baum:"dynamic_range" range:"0 1000" help:"Raises every filter's energy to within this many decibels of the recording's loudest. librosa uses 80. The default is no limit."`
}

type cepstrum struct {
	Settings mfccSettings `baum:",inline"`
	Rate     float64      `baum:"rate,required"`
}

// hop counts the samples between frames.
func (c cepstrum) hop() int { return max(1, int(math.Round(c.Settings.Step*c.Rate))) }

// An analysis is the cepstrum's settings in samples, with its tables.
type analysis struct {
	mfccSettings
	hop          int
	taper        []float64 // the window, in the middle of an FFT's length
	mel, cosines kernel.Matrix
	band         kernel.Band
	analysers    *parallel.Pool[*analyser]
}

func (c cepstrum) analysis() (*analysis, error) {
	a := &analysis{mfccSettings: c.Settings, hop: c.hop()}
	length := max(2, int(math.Round(a.Window*c.Rate)))
	a.FFTSize, a.High = cmp.Or(a.FFTSize, 1<<bits.Len(uint(length-1))), cmp.Or(a.High, c.Rate/2)
	switch {
	case a.FFTSize < length:
		return nil, plugins.Invalid("fft_size", "must hold the window's %d samples", length)
	case a.Low >= a.High || a.High > c.Rate/2:
		return nil, plugins.Invalid("high", "must be above low, and at most half the sample rate of %v Hz", c.Rate)
	case a.Coefficients > a.Filters:
		return nil, plugins.Invalid("coefficients", "cannot be more than the %d filters", a.Filters)
	}
	a.taper = make([]float64, a.FFTSize)
	for i := range length {
		a.taper[(a.FFTSize-length)/2+i] = (1 - math.Cos(2*math.Pi*float64(i)/float64(length))) / 2
	}
	// Triangles of equal area, evenly spaced in mels.
	a.mel, a.cosines = kernel.NewMatrix(a.Filters, a.FFTSize/2+1), kernel.NewMatrix(a.Coefficients, a.Filters)
	edge := func(i int) float64 {
		return hertz(mels(a.Low) + (mels(a.High)-mels(a.Low))*float64(i)/float64(a.Filters+1))
	}
	for m := range a.Filters {
		left, peak, right := edge(m), edge(m+1), edge(m+2)
		for bin := range a.mel.Cols {
			f := float64(bin) * c.Rate / float64(a.FFTSize)
			a.mel.Set(m, bin, max(0, min((f-left)/(peak-left), (right-f)/(right-peak)))*2/(right-left))
		}
		// The orthonormal DCT-II, times the factor that turns natural logs into decibels.
		for k := range a.Coefficients {
			norm := math.Sqrt(float64(1+min(k, 1)) / float64(a.Filters))
			a.cosines.Set(k, m, 10/math.Ln10*norm*math.Cos(math.Pi*float64(k)*(float64(m)+0.5)/float64(a.Filters)))
		}
	}
	a.band = kernel.BandOf(a.mel.Rows, a.mel.Cols, func(m, bin int) bool { return a.mel.At(m, bin) > 0 })
	a.analysers = parallel.NewPool(a.newAnalyser)
	return a, nil
}

// Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and then rises by 27 mels for each factor of 6.4.
func mels(hertz float64) float64 {
	if hertz < 1000 {
		return hertz * 15 / 1000
	}
	return 15 + 27*math.Log(hertz/1000)/math.Log(6.4)
}

func hertz(mels float64) float64 {
	if mels < 15 {
		return mels * 1000 / 15
	}
	return 1000 * math.Pow(6.4, (mels-15)/27)
}

// Apply implements [data.Transform]. Frame t is centred on sample t·hop, with silence beyond the recording's ends.
func (c cepstrum) Apply(ctx context.Context, s *data.Set) (*data.Set, error) {
	switch {
	case s.Rate == 0 || len(s.Features) != 1:
		return nil, errors.New(`mfcc needs one channel of sound, from source "wav"`)
	case s.Rate != c.Rate:
		return nil, fmt.Errorf("the model was made for sound at %v Hz, but this has a sample rate of %v Hz; resample it", c.Rate, s.Rate)
	}
	a, err := c.analysis()
	if err != nil {
		return nil, err
	}
	next := *s
	next.Features, next.Index, next.Rate, next.Starts = numbered("mfcc", 0, a.Coefficients), nil, 0, []int32{0}
	for i := range s.Sequences() {
		first, end := s.Sequence(i)
		next.Starts = append(next.Starts, next.Starts[i]+int32(1+(end-first-a.FFTSize%2)/a.hop))
	}
	frames := int(next.Starts[s.Sequences()])
	next.Values, next.Records = memory.Allocate[float64](frames*a.Coefficients), memory.Allocate[int32](frames)
	return &next, parallel.Each(ctx, s.Sequences(), func(i int) error { return a.recording(ctx, &next, s, i) })
}

const framesEach = 2 * kernel.Lanes

// recording fills one sequence of frames. The floor under its energies is known only once they all are.
func (a *analysis) recording(ctx context.Context, dst, sound *data.Set, i int) error {
	first, end := sound.Sequence(i)
	out, stop := dst.Sequence(i)
	tiles := make([]kernel.Matrix, (stop-out+framesEach-1)/framesEach)
	err := parallel.Each(ctx, len(tiles), func(k int) error {
		w, frames := a.analysers.Get(), min(framesEach, stop-out-k*framesEach)
		defer a.analysers.Put(w)
		w.load(sound, first, end, first+k*framesEach*a.hop-a.FFTSize/2, frames)
		tiles[k] = w.energies(frames)
		return nil
	})
	if err != nil {
		return err
	}
	floor, cepstrums := a.floor(tiles), kernel.NewMatrix(a.Coefficients, framesEach)
	for k, energies := range tiles {
		for m := range a.Filters {
			row := energies.Row(m)
			for j, energy := range row {
				row[j] = max(energy, floor)
			}
			kernel.Log(row, row)
		}
		kernel.Product(cepstrums, a.cosines, nil, energies)
		store(dst, out+k*framesEach, min(framesEach, stop-out-k*framesEach), cepstrums)
	}
	for row := out; row < stop; row++ {
		dst.Records[row] = int32(sound.Record(first))
	}
	return nil
}

// floor lies the dynamic range under the loudest energy. A tile's padding is 0, so it does not count.
func (a *analysis) floor(tiles []kernel.Matrix) float64 {
	loudest := 0.0
	for k := 0; a.DynamicRange > 0 && k < len(tiles); k++ {
		loudest = max(loudest, slices.Max(tiles[k].Data))
	}
	return max(1e-10, loudest*math.Pow(10, -a.DynamicRange/10))
}

// An analyser is one goroutine's room for a tile of frames.
type analyser struct {
	*analysis
	fft     func([]complex128) []complex128
	samples []float64
	pair    []complex128
	power   kernel.Matrix
}

func (a *analysis) newAnalyser() *analyser {
	w := &analyser{
		analysis: a, fft: fourier.CoefficientsRadix2, pair: make([]complex128, a.FFTSize),
		samples: make([]float64, (framesEach-1)*a.hop+a.FFTSize), power: kernel.NewMatrix(a.mel.Cols, framesEach),
	}
	if bits.OnesCount(uint(a.FFTSize)) > 1 {
		slower := fourier.NewCmplxFFT(a.FFTSize)
		w.fft = func(z []complex128) []complex128 { return slower.Coefficients(z, z) }
	}
	return w
}

// load copies the samples that some frames cover, from one row on.
func (w *analyser) load(sound *data.Set, first, end, from, frames int) {
	samples := w.samples[:(frames-1)*w.hop+w.FFTSize]
	clear(samples)
	previous := 0.0
	if from > first {
		previous = sound.Values[sound.Stored(from-1)]
	}
	for row := max(first, from); row < min(end, from+len(samples)); row++ {
		v := sound.Values[sound.Stored(row)]
		samples[row-from], previous = v-w.Preemphasis*previous, v
	}
}

// energies returns those of the mel filters, and 0 past the last frame. One transform Z of x + iy serves two frames:
// X_k = (Z_k + Z*_−k)/2, and Y_k = (Z_k − Z*_−k)/2i.
func (w *analyser) energies(frames int) kernel.Matrix {
	for t := 0; t < frames; t += 2 {
		x, y := w.samples[t*w.hop:], w.samples[min(t+1, frames-1)*w.hop:]
		for i, taper := range w.taper {
			w.pair[i] = complex(x[i]*taper, y[i]*taper)
		}
		z := w.fft(w.pair)
		for k, opposite := 0, 0; k < w.power.Rows; k, opposite = k+1, len(z)-k-1 {
			mirror := cmplx.Conj(z[opposite])
			w.power.Set(k, t, squared(z[k]+mirror)/4)
			w.power.Set(k, t+1, squared(z[k]-mirror)/4)
		}
	}
	energies := kernel.NewMatrix(w.Filters, framesEach)
	kernel.Product(energies, w.mel, w.band, w.power)
	energies.ColRange(frames, framesEach-frames).Fill(0)
	return energies
}

func squared(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }
