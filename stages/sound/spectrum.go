package sound

import (
	"errors"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Frames is how many a [Spectrum] takes at once. They lie side by side in the vector lanes.
const Frames = kernel.Lanes

// A Plan is a fast Fourier transform of N real samples, by Cooley and Tukey's method for any factors.
//
// After some stages, whose factors multiply to L, there is a block for each frequency f modulo L. It holds the real and
// then the imaginary parts of Y_f[m] = Σ_l x[m + l·N/L]·ω_L^(f·l), for m < N/L. A stage of r makes r blocks of each:
// Y'_g[m] = Σ_q ω_Lr^(g·q)·Y_f[m + q·N/Lr], for g ≡ f. That is one small matrix times a wide one. The block of −g would
// be the conjugate of that of g, so it is left out.
type Plan struct {
	size   int
	stages []stage
	bins   []int // of the last blocks
}

type stage struct {
	length      int             // of the blocks that it makes
	butterflies []kernel.Matrix // for each block that it reads
}

// NewPlan plans a transform.
func NewPlan(size int) (*Plan, error) {
	const mostEntries = 1 << 26
	p := &Plan{size: size, bins: []int{0}}
	done := 1
	for _, factor := range factors(size) {
		if 2*done*factor*factor > mostEntries {
			return nil, errors.New("has a prime factor that is too large; a power of two is fastest")
		}
		p.addStage(done, factor)
		done *= factor
	}
	for i, f := range p.bins {
		p.bins[i] = min(f, size-f)
	}
	return p, nil
}

// factors are fours and primes, with the largest first, where it needs only one matrix.
func factors(size int) (all []int) {
	for ; size%4 == 0; size /= 4 {
		all = append(all, 4)
	}
	for prime := 2; size > 1; prime++ {
		for ; size%prime == 0; size /= prime {
			all = append(all, prime)
		}
	}
	slices.Sort(all)
	slices.Reverse(all)
	return all
}

func (p *Plan) addStage(done, factor int) {
	period := done * factor
	s := stage{length: p.size / period}
	var next []int
	for _, f := range p.bins {
		var entries []float64
		rows := 0
		for g := f; g < period; g += done {
			if 2*f%done == 0 && 2*g > period { // This block also makes −g.
				break
			}
			entries = append(entries, rotations(g, factor, period, done == 1)...)
			next = append(next, g)
			rows += 2
		}
		s.butterflies = append(s.butterflies, kernel.Dense(entries, rows, len(entries)/rows))
	}
	p.stages = append(p.stages, s)
	p.bins = next
}

// rotations gives the two rows that make the real and the imaginary part of Σ_q ω^(g·q)·y_q.
func rotations(g, factor, period int, fromReal bool) []float64 {
	cos, sin, minusSin := make([]float64, factor), make([]float64, factor), make([]float64, factor)
	for q := range factor {
		sin[q], cos[q] = math.Sincos(2 * math.Pi * float64(g*q%period) / float64(period))
		minusSin[q] = -sin[q]
	}
	if fromReal {
		return slices.Concat(cos, minusSin)
	}
	return slices.Concat(cos, sin, minusSin, cos)
}

// A Spectrum is one goroutine's room for a plan.
type Spectrum struct {
	*Plan
	from, to []float64
	power    kernel.Matrix
}

// NewSpectrum makes that room.
func (p *Plan) NewSpectrum() *Spectrum {
	room := kernel.NewMatrix(2, 2*p.size*Frames)
	return &Spectrum{p, room.Row(0), room.Row(1), kernel.NewMatrix(p.size/2+1, Frames)}
}

// Power returns |X_k|² as bins × frames, for the frames that start at some offsets. The taper has a row for each sample
// of a frame, and a column for each frame. The result holds until the next call.
func (s *Spectrum) Power(samples []float64, offsets []int, taper kernel.Matrix) kernel.Matrix {
	x := kernel.Dense(s.from, s.size, Frames)
	kernel.Gather(x, samples, offsets)
	kernel.Multiply(x, x, taper)
	for _, stage := range s.stages {
		from, to, width := s.from, s.to, stage.length*Frames
		for _, butterfly := range stage.butterflies {
			kernel.Product(kernel.Dense(to, butterfly.Rows, width), butterfly, nil, kernel.Dense(from, butterfly.Cols, width))
			from, to = from[butterfly.Cols*width:], to[butterfly.Rows*width:]
		}
		s.from, s.to = s.to, s.from
	}
	parts, both := kernel.Dense(s.from, 2*len(s.bins), Frames), kernel.Dense(kernel.Ones, 1, 2)
	kernel.Multiply(parts, parts, parts)
	for block, bin := range s.bins {
		kernel.Product(s.power.RowRange(bin, 1), both, nil, parts.RowRange(2*block, 2))
	}
	return s.power
}
