package transform

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/stages/sound"
)

// samplesOf returns a sequence of sound, and copies it only if a filter has left holes in it.
func samplesOf(s *data.Set, sequence int) []float64 {
	first, end := s.Sequence(sequence)
	if s.Stored(end-1)-s.Stored(first) == end-1-first {
		return s.Values[s.Stored(first):][:end-first]
	}
	samples := memory.Allocate[float64](end - first)
	for i := range samples {
		samples[i] = s.Row(first + i)[0]
	}
	return samples
}

// cepstra fills dst with the frames of one recording.
func (a *analysis) cepstra(ctx context.Context, dst, samples []float64) error {
	floor, err := a.floor(ctx, samples)
	if err != nil {
		return err
	}
	return a.eachTile(ctx, samples, func(w *analyser, first, end int) {
		for m := range a.Filters {
			row := w.energies.Row(m)
			for t, energy := range row {
				if energy < floor {
					row[t] = floor
				}
			}
			kernel.Log(row, row)
		}
		kernel.Product(w.cepstra, a.cosines, nil, w.energies)
		store(dst[first*a.Coefficients:end*a.Coefficients], w.cepstra)
	})
}

// floor lies the dynamic range under the loudest energy. Finding that takes a pass of its own, but no memory.
func (a *analysis) floor(ctx context.Context, samples []float64) (float64, error) {
	const least = 1e-10
	if a.DynamicRange == 0 {
		return least, nil
	}
	loudest := make([]float64, a.frames(len(samples))/a.tileFrames()+1)
	err := a.eachTile(ctx, samples, func(w *analyser, first, end int) {
		tile := first / a.tileFrames()
		for m := range a.Filters {
			loudest[tile] = max(loudest[tile], slices.Max(w.energies.Row(m)[:end-first]))
		}
	})
	return max(least, slices.Max(loudest)*math.Pow(10, -a.DynamicRange/10)), err
}

// tileFrames counts those that a tile gives. Its other columns go to their neighbours.
func (a *analysis) tileFrames() int { return sound.Frames - 2*a.reach() }

// triangles returns the matrix whose column t averages a tile's columns from t to t + 2·reach.
func triangles(reach int) kernel.Matrix {
	weights := kernel.NewMatrix(sound.Frames, sound.Frames)
	peak := float64(reach + 1)
	for t := range sound.Frames - 2*reach {
		for n := -reach; n <= reach; n++ {
			weights.Set(t+reach+n, t, (peak-math.Abs(float64(n)))/(peak*peak))
		}
	}
	return weights
}

// eachTile finds the filters' energies in a few frames at a time, on all cores. The last frame fills any spare columns.
func (a *analysis) eachTile(ctx context.Context, samples []float64, visit func(w *analyser, first, end int)) error {
	return parallel.Ranges(ctx, a.frames(len(samples)), a.tileFrames(), func(first, end int) error {
		w := a.analysers.Get()
		defer a.analysers.Put(w)
		last := end - first - 1 + 2*a.reach()
		for t := range w.offsets {
			w.offsets[t] = min(t, last) * a.hop
		}
		near := w.load(samples, (first-a.reach())*a.hop-a.FFTSize/2, last*a.hop+a.FFTSize)
		kernel.Product(w.energies, a.mel, a.band, w.spectrum.Power(near, w.offsets, a.taper))
		if a.reach() > 0 {
			kernel.Product(w.spare, w.energies, nil, a.neighbours)
			w.energies, w.spare = w.spare, w.energies
		}
		visit(w, first, end)
		return nil
	})
}

// An analyser is one goroutine's room for a tile of frames.
type analyser struct {
	*analysis
	spectrum                 *sound.Spectrum
	near                     []float64
	offsets                  []int
	energies, spare, cepstra kernel.Matrix
}

func (a *analysis) newAnalyser() *analyser {
	return &analyser{
		analysis: a, spectrum: a.plan.NewSpectrum(), offsets: make([]int, sound.Frames),
		energies: kernel.NewMatrix(a.Filters, sound.Frames), spare: kernel.NewMatrix(a.Filters, sound.Frames),
		cepstra: kernel.NewMatrix(a.Coefficients, sound.Frames),
	}
}

// load returns some samples after preemphasis, with silence beyond the recording's ends.
func (w *analyser) load(samples []float64, from, count int) []float64 {
	if w.Preemphasis == 0 && from >= 0 && from+count <= len(samples) {
		return samples[from:][:count]
	}
	w.near = append(w.near[:0], make([]float64, count)...)
	first, previous := max(0, from), 0.0
	if first > 0 {
		previous = samples[first-1]
	}
	out := w.near[first-from:]
	for i, v := range samples[first:min(len(samples), from+count)] {
		out[i] = v - w.Preemphasis*previous
		previous = v
	}
	return w.near
}
