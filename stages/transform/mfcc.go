package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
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
	FFTSize      int     `baum:"fft_size" range:"0 262144" help:"The default is the least power of two that holds a window."`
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

// An analysis is the cepstrum's settings in samples, with its tables.
type analysis struct {
	mfccSettings
	hop          int
	taper        []float64 // the window, in the middle of an FFT's length
	mel, cosines kernel.Matrix
	band         kernel.Band
}

func (c cepstrum) analysis() (*analysis, error) {
	a := &analysis{mfccSettings: c.Settings, hop: max(1, int(math.Round(c.Settings.Step*c.Rate)))}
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
	next.Values, next.Records = data.Allocate[float64](frames*a.Coefficients), data.Allocate[int32](frames)
	analysers := model.NewPool(a.newAnalyser)
	return &next, parallel.Each(ctx, s.Sequences(), func(i int) error {
		w := analysers.Get()
		defer analysers.Put(w)
		return w.recording(ctx, &next, s, i)
	})
}

type analyser struct {
	*analysis
	fft              *fourier.FFT
	samples, frame   []float64
	spectrum         []complex128
	power, cepstrums kernel.Matrix
	energies         []kernel.Matrix // a tile for each stretch of the recording
}

const framesEach = 2 * kernel.Lanes

func (a *analysis) newAnalyser() *analyser {
	return &analyser{
		analysis: a, fft: fourier.NewFFT(a.FFTSize), frame: make([]float64, a.FFTSize), spectrum: make([]complex128, a.mel.Cols),
		samples: make([]float64, (framesEach-1)*a.hop+a.FFTSize),
		power:   kernel.NewMatrix(a.mel.Cols, framesEach), cepstrums: kernel.NewMatrix(a.Coefficients, framesEach),
	}
}

func (w *analyser) recording(ctx context.Context, dst, sound *data.Set, i int) error {
	first, end := sound.Sequence(i)
	out, stop := dst.Sequence(i)
	frames, floor := stop-out, 1e-10
	for t := 0; t < frames && ctx.Err() == nil; t += framesEach {
		if len(w.energies) <= t/framesEach {
			w.energies = append(w.energies, kernel.NewMatrix(w.Filters, framesEach))
		}
		count, energies := min(framesEach, frames-t), w.energies[t/framesEach]
		w.load(sound, first, end, first+t*w.hop-w.FFTSize/2, count)
		w.analyse(energies, count)
		for m := 0; w.DynamicRange > 0 && m < w.Filters; m++ {
			ratio := math.Pow(10, -w.DynamicRange/10)
			for _, energy := range energies.Row(m)[:count] {
				floor = max(floor, energy*ratio)
			}
		}
	}
	for t := 0; t < frames && ctx.Err() == nil; t += framesEach {
		energies := w.energies[t/framesEach]
		for m := range w.Filters {
			row := energies.Row(m)
			for j, energy := range row {
				row[j] = max(energy, floor)
			}
			kernel.Log(row, row)
		}
		kernel.Product(w.cepstrums, w.cosines, nil, energies)
		store(dst, out+t, min(framesEach, frames-t), w.cepstrums)
	}
	for row := out; row < stop; row++ {
		dst.Records[row] = int32(sound.Record(first))
	}
	return ctx.Err()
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

func (w *analyser) analyse(energies kernel.Matrix, frames int) {
	for t := range frames {
		for i, v := range w.samples[t*w.hop:][:len(w.frame)] {
			w.frame[i] = v * w.taper[i]
		}
		for bin, z := range w.fft.Coefficients(w.spectrum, w.frame) {
			w.power.Set(bin, t, real(z)*real(z)+imag(z)*imag(z))
		}
	}
	kernel.Product(energies, w.mel, w.band, w.power)
}
