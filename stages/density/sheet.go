package density

import "github.com/baum-pipelines/baum/plugins/kernel"

// A sheet does arithmetic on rows of a tile. Each result takes a row of its own, which holds until the next reset.
type sheet struct {
	room       []float64
	used, cols int
}

func newSheet(rows int) sheet { return sheet{room: kernel.NewMatrix(1, rows*kernel.TileWidth).Data} }

func (s *sheet) reset(cols int) { s.used, s.cols = 0, cols }

// blank returns a row of any content.
func (s *sheet) blank() []float64 {
	s.used += s.cols
	return s.room[s.used-s.cols : s.used]
}

// mix is (c + p·a) + q·b.
func (s *sheet) mix(c, p float64, a []float64, q float64, b []float64) []float64 {
	dst := s.blank()
	kernel.Mix(dst, c, p, a, q, b)
	return dst
}

// affine is c + p·a.
func (s *sheet) affine(c, p float64, a []float64) []float64 { return s.mix(c, p, a, 0, kernel.Ones) }

// timesPlus is a·b + c.
func (s *sheet) timesPlus(a, b, c []float64) []float64 {
	dst := s.blank()
	kernel.MultiplyAdd(dst, a, b, c)
	return dst
}

func (s *sheet) times(a, b []float64) []float64 { return s.timesPlus(a, b, kernel.Zeros(s.cols)) }

// over is a/b, for b > 0.
func (s *sheet) over(a, b []float64) []float64 {
	dst := s.blank()
	kernel.Divide(kernel.Repeat(dst, 1), kernel.Repeat(a, 1), kernel.Repeat(b, 1))
	return dst
}

func (s *sheet) exp(a []float64) []float64 {
	dst := s.blank()
	kernel.Exp(dst, a, kernel.LeastCutoff)
	return dst
}

func (s *sheet) log(a []float64) []float64 {
	dst := s.blank()
	kernel.Log(dst, a)
	return dst
}

// log1p is log(1 + a), for a > −1.
func (s *sheet) log1p(a []float64) []float64 {
	sums := s.affine(1, 1, a)
	lost := s.mix(1, -1, sums, 1, a) // to the rounding of the sums
	return s.mix(0, 1, s.log(sums), 1, s.over(lost, sums))
}

// add adds a row to dst.
func add(dst, row []float64) { kernel.Mix(dst, 0, 1, dst, 1, row) }
