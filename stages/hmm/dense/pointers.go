package dense

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// pointers hold ψ. With few states, a row's are packed into the place that its state will take, four bits each.
type pointers struct {
	n     int
	path  []int64
	wide  []uint16 // if they are not packed: for one sequence, by row and state
	first int      // that sequence's first row
}

func (p *pointers) packed() bool { return p.n <= kernel.MostPacked }

func (p *pointers) set(row int, sources []float64) {
	if !p.packed() {
		own := p.wide[(row-p.first)*p.n:][:p.n]
		for j := range own {
			own[j] = uint16(sources[j])
		}
		return
	}
	packed := int64(0)
	for _, source := range slices.Backward(sources[:p.n]) {
		packed = packed<<4 | int64(source)
	}
	p.path[row] = packed
}

// follow sets q_{t−1} = ψ_t(q_t) from a sequence's last state back, and returns its part of the path.
func (p *pointers) follow(span tiling.Span, last int) []int64 {
	path, state := p.path[span.First:span.End], int64(last)
	if p.packed() {
		for row, packed := range slices.Backward(path) {
			path[row] = state
			state = packed >> (4 * state & 63) & 15
		}
		return path
	}
	for row := range slices.Backward(path) {
		path[row] = state
		state = int64(p.wide[row*p.n+int(state)])
	}
	return path
}
