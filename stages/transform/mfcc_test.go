package transform_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
)

func recording(rate float64, samples []float64) *data.Set {
	s := newSet(1, samples)
	s.Rate = rate
	return s
}

// chord is a quarter of a second of many tones under 3.5 kHz.
func chord(rate float64) *data.Set {
	samples := make([]float64, int(rate/4))
	for i := range samples {
		for tone := 50.0; tone < 3500; tone += 61 {
			samples[i] += math.Sin(2*math.Pi*tone*float64(i)/rate+tone*tone) / 100
		}
	}
	return recording(rate, samples)
}

// A click has a flat spectrum and the filters have equal areas, so only the first coefficient is left.
func TestMFCCOfAClick(t *testing.T) {
	samples := make([]float64, 4000)
	samples[800] = 1
	frames := apply(t, "mfcc", recording(8000, samples), object{"fft_size": 8000, "coefficients": 3, "silence": "floor"})
	expect(t, []float64{float64(frames.Rows())}, []float64{51}, 0)
	expect(t, frames.Row(10), []float64{0, 0, 0}, 1e-2) // A bin is 1 Hz wide, so each energy is 1.
	expect(t, frames.Row(40), []float64{-100 * math.Sqrt(26), 0, 0}, 1e-9)
	limited := apply(t, "mfcc", recording(8000, samples), object{"fft_size": 8000, "coefficients": 3, "dynamic_range": 30})
	expect(t, limited.Row(40), []float64{-30 * math.Sqrt(26), 0, 0}, 1e-2)
}

// With one filter, a frame is its energy in decibels.
func TestSmoothingAveragesEnergies(t *testing.T) {
	const hop, spare = 80, 10 // frames of silence on each side
	sound, silence := normals(100*hop), make([]float64, spare*hop)
	plain := apply(t, "mfcc", recording(8000, slices.Concat(silence, sound, silence)), object{"filters": 1, "coefficients": 1, "silence": "floor"})
	for reach, weights := range [][]float64{{1}, {0.25, 0.5, 0.25}, {1. / 9, 2. / 9, 3. / 9, 2. / 9, 1. / 9}} {
		want := make([]float64, 101)
		for frame := range want {
			energy := 0.0
			for n, weight := range weights {
				energy += weight * math.Pow(10, plain.Values[spare+frame-reach+n]/10)
			}
			want[frame] = 10 * math.Log10(energy)
		}
		settings := object{"filters": 1, "coefficients": 1, "smoothing": reach}
		expect(t, apply(t, "mfcc", recording(8000, sound), settings).Values, want, 1e-6)

		settings["dynamic_range"] = 1
		floor := slices.Max(want) - 1
		for frame := range want {
			want[frame] = max(want[frame], floor)
		}
		expect(t, apply(t, "mfcc", recording(8000, sound), settings).Values, want, 1e-6)
	}
}

func TestSoundWithTranscriptsIsSmoothed(t *testing.T) {
	plain, said := chord(8000), chord(8000)
	said.Origin.Transcript = data.NewText("words", []string{"yes"}, said.Rows())
	frames := apply(t, "mfcc", said, object{})
	expect(t, frames.Values, apply(t, "mfcc", plain, object{"smoothing": 1}).Values, 0)
	expect(t, replay(t, plain, frames).Values, frames.Values, 0)
	expect(t, apply(t, "mfcc", said, object{"smoothing": 0}).Values, apply(t, "mfcc", plain, object{}).Values, 0)
}

func TestDigitalSilenceIsMissing(t *testing.T) {
	sound, silence := normals(790), make([]float64, 800)
	plain := apply(t, "mfcc", recording(8000, sound), object{})
	padded := recording(8000, slices.Concat(silence, sound, silence))
	gaps := slices.Repeat([]float64{gap}, 130)
	frames := replay(t, padded, plain)
	expect(t, frames.Values, slices.Concat(gaps, plain.Values, gaps), 1e-9)
	if plain.Gaps || !frames.Gaps {
		t.Error("only the padded recording has gaps")
	}

	padded.Origin.Transcript = data.NewText("words", []string{"yes"}, padded.Rows())
	if apply(t, "mfcc", padded, object{}).Gaps {
		t.Error("a network could not learn its pauses")
	}

	failed := recording(8000, slices.Concat(sound, silence))
	failed.Starts = []int32{0, int32(len(sound)), int32(failed.Rows())}
	failed.Origin.Transcript = data.NewText("words", []string{"yes"}, failed.Rows())
	if !apply(t, "mfcc", failed, object{}).Gaps {
		t.Error("a recording of nothing but silence passes for a pause")
	}

	// A model file from before the argument keeps to the floor, and takes frames from a transform that has it.
	step := *plain.Lineage[0]
	parameters := maps.Clone(step.Parameters.(object))
	delete(parameters, "silence")
	step.Parameters = parameters
	older := &data.Set{Lineage: []*data.Step{&step}}
	expect(t, replay(t, padded, older).Row(0)[:1], []float64{-100 * math.Sqrt(26)}, 1e-9)
	expect(t, replay(t, plain, older).Values, plain.Values, 0)
}

func TestAModelTakesAnotherSampleRate(t *testing.T) {
	trained := apply(t, "mfcc", chord(8000), object{"high": 3500})
	for _, rate := range []float64{7800, 16000, 44100} {
		expect(t, replay(t, chord(rate), trained).Values[3*13:22*13], trained.Values[3*13:22*13], 0.02)
	}
	if _, err := chord(6000).Replay(t.Context(), registry, trained.Lineage); err == nil || !strings.Contains(err.Error(), "ends at 3000 Hz") {
		t.Errorf("for sound that lacks the upper frequencies, the error is %v", err)
	}
}
