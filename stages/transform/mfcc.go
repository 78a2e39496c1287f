package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/stages/sound"
)

// MFCC is transform "mfcc".
var MFCC = data.DeclareTransform("mfcc", "Turns sound into frames of mel-frequency cepstral coefficients, named mfcc_0, mfcc_1 and so on.",
	func(_ context.Context, a *mfccArguments) (cepstrum, data.Traits, error) {
		if a.Settings.Silence == "" { // A model file that does not say keeps to the floor.
			a.Settings.Silence = a.Settings.suitableSilence(a.Data)
		}
		if a.Settings.Smoothing == nil && a.Data.Transcribed() {
			a.Settings.Smoothing = new(1)
		}
		return cepstrum{a.Settings, a.Data.Rate}, data.Traits{LooksAhead: a.Settings.DynamicRange > 0 || a.Settings.reach() > 0}, nil
	})

type mfccArguments struct {
	data.Input
	Settings mfccSettings `baum:",inline"`
}

type mfccSettings struct {
	Coefficients int     `baum:"coefficients" default:"13" range:"1 512" help:"How many coefficients to keep."`
	Window       float64 `baum:"window" default:"0.025" range:"0.001 1" help:"The length of a frame's Hann window, in seconds."`
	Step         float64 `baum:"step" default:"0.01" range:"0.0005 10" help:"The time between frames, in seconds."`
	FFTSize      int     `baum:"fft_size" range:"0 262144" help:"The default is the least power of two that holds a window. A size with a large prime factor is slow."`
	Filters      int     `baum:"filters" default:"26" range:"1 512" help:"The number of mel filters."`
	Low          float64 `baum:"low" range:"0 1e6" help:"The lowest frequency, in hertz."`
	High         float64 `baum:"high" range:"0 1e6" help:"The highest frequency. The default is half the sample rate."`
	Preemphasis  float64 `baum:"preemphasis" range:"0 1" help:"Takes this much of each sample from the next, which lifts high frequencies. 0.97 is usual."`
	Smoothing    *int    `baum:"smoothing" range:"0 8" help:"Averages each filter's energy over this many frames on each side, with triangular weights. The default is 1 for sound with transcripts, in which it helps to find the words, and otherwise 0."`
	DynamicRange float64 `baum:"dynamic_range" range:"0 1000" help:"Raises every filter's energy to within this many decibels of the recording's loudest. librosa uses 80. The default is no limit."`
	Silence      string  `baum:"silence" choices:"missing floor" help:"What a frame becomes whose centre lies in digital silence, a run of equal samples of half a window or more: missing, or the least energy. The default is missing, unless dynamic_range is set or the sound has transcripts and silent pauses, which a network learns."`
}

// reach counts the frames on each side whose energies a frame shares. A weak sound's energy in one frame is largely
// chance, which the logarithm would magnify.
func (m mfccSettings) reach() int { return *cmp.Or(m.Smoothing, new(0)) }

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
	plan         *sound.Plan
	taper        kernel.Matrix // the window, in the middle of an FFT's length, for each frame of a tile
	mel, cosines kernel.Matrix
	neighbours   kernel.Matrix // the weights that smooth a tile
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
	var err error
	if a.plan, err = sound.NewPlan(a.FFTSize); err != nil {
		return nil, plugins.Invalid("fft_size", "%v", err)
	}
	a.taper = kernel.NewMatrix(a.FFTSize, sound.Frames)
	for i := range length {
		a.taper.RowRange((a.FFTSize-length)/2+i, 1).Fill((1 - math.Cos(2*math.Pi*float64(i)/float64(length))) / 2)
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
	a.neighbours = triangles(a.reach())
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

// frames counts those of some samples.
func (a *analysis) frames(samples int) int { return 1 + (samples-a.FFTSize%2)/a.hop }

// Apply implements [data.Transform]. Frame t is centred on sample t·hop, with silence beyond the recording's ends.
func (c cepstrum) Apply(ctx context.Context, s *data.Set) (*data.Set, error) {
	if s.Rate == 0 || len(s.Features) != 1 {
		return nil, errors.New(`mfcc needs one channel of sound, from source "wav"`)
	}
	a, err := c.analysis()
	if err != nil {
		return nil, err
	}
	if s.Rate < 2*a.High {
		return nil, fmt.Errorf("the model listens up to %v Hz, but sound with a sample rate of %v Hz ends at %v Hz; train it with mfcc's high at most that",
			a.High, s.Rate, s.Rate/2)
	}
	next := *s
	next.Features, next.Index, next.Rate, next.Starts = numbered("mfcc", 0, a.Coefficients), nil, 0, []int32{0}
	for i := range s.Sequences() {
		first, end := s.Sequence(i)
		next.Starts = append(next.Starts, next.Starts[i]+int32(a.frames(sound.Length(end-first, int(s.Rate), int(c.Rate)))))
	}
	frames := int(next.Starts[s.Sequences()])
	next.Values, next.Records = memory.Allocate[float64](frames*a.Coefficients), memory.Allocate[int32](frames)
	resampler := sound.NewResampler(int(s.Rate), int(c.Rate))
	err = parallel.Each(ctx, s.Sequences(), func(i int) error {
		first, end := next.Sequence(i)
		samples := samplesOf(s, i)
		if s.Rate != c.Rate {
			samples = memory.Allocate[float64](sound.Length(len(samples), int(s.Rate), int(c.Rate)))
			if err := resampler.Resample(ctx, samples, samplesOf(s, i), 1); err != nil {
				return err
			}
		}
		return a.cepstra(ctx, next.Values[first*a.Coefficients:end*a.Coefficients], samples)
	})
	a.annotate(&next, s, float64(a.hop)*s.Rate/c.Rate)
	return &next, err
}

// annotate gives the frames their recordings' records, and blanks those in digital silence. Their logarithms would lie so
// far from those of any real sound as to outweigh it. The hop is in the recordings' own samples.
func (a *analysis) annotate(frames, recordings *data.Set, hop float64) {
	shortest := a.shortestSilence(recordings)
	for i := range frames.Sequences() {
		start, _ := recordings.Sequence(i)
		record, samples := int32(recordings.Record(start)), samplesOf(recordings, i)
		first, end := frames.Sequence(i)
		for row := first; row < end; row++ {
			frames.Records[row] = record
			if a.Silence == missing && isSilent(samples, int(float64(row-first)*hop), shortest) {
				kernel.Repeat(frames.Row(row), 1).Fill(math.NaN())
				frames.Gaps = true
			}
		}
	}
}
