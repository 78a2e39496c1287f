package dense

import "github.com/baum-pipelines/baum/plugins/kernel"

// A direction is the matrix that carries a message one step, forward or backward, in each form that a pass reads.
type direction struct {
	kernel.Matrix               // padded with zeros to whole lanes
	transposed    kernel.Matrix // likewise
	logs          kernel.Matrix // with whole lanes
	band          kernel.Band
	moves         [][]int // each row's columns that are not 0
	sparse        bool    // so few that adding their logs beats a product
}

func (d *direction) set(n int, at func(i, j int) float64) {
	if d.Rows == 0 {
		d.Matrix, d.logs = kernel.NewMatrix(n, kernel.Padded(n)).Narrow(n), kernel.NewMatrix(n, kernel.Padded(n))
		d.moves = make([][]int, n)
	}
	count := 0
	for i := range n {
		d.moves[i] = d.moves[i][:0]
		for j := range n {
			d.Set(i, j, at(i, j))
			if d.At(i, j) > 0 {
				d.moves[i] = append(d.moves[i], j)
			}
		}
		count += len(d.moves[i])
		kernel.Log(d.logs.Row(i), d.Data[i*d.Stride:])
	}
	d.band, d.sparse = kernel.BandOf(n, n, func(i, j int) bool { return at(i, j) > 0 }), count < min(3*n, n*n)
}
