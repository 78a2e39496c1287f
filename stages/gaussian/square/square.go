// Package square owns the algebra of covariance matrices. A matrix of width n is n·n numbers, row after row.
//
// A search takes many thousand M-steps on narrow matrices, where a call into LAPACK costs more than its work. So these
// are plain loops, which hand the bulk of a wide matrix to the kernels.
package square

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// FromDiagonal returns the matrix that has only a diagonal.
func FromDiagonal(diagonal []float64) []float64 {
	n := len(diagonal)
	m := make([]float64, n*n)
	for d, v := range diagonal {
		m[d*n+d] = v
	}
	return m
}

// Identity returns I.
func Identity(n int) []float64 {
	m := make([]float64, n*n)
	for d := range n {
		m[d*n+d] = 1
	}
	return m
}

// Diagonal returns a matrix's diagonal.
func Diagonal(m []float64, n int) []float64 {
	diagonal := make([]float64, n)
	for d := range diagonal {
		diagonal[d] = m[d*n+d]
	}
	return diagonal
}

// Dot is Σ a[i]·b[i], over the length of a.
func Dot(a, b []float64) float64 {
	total := 0.0
	b = b[:len(a)]
	for i, v := range a {
		total += v * b[i]
	}
	return total
}

// AddScaled adds scale·v to the start of dst.
func AddScaled(dst []float64, scale float64, v []float64) {
	dst = dst[:len(v)]
	for i, value := range v {
		dst[i] += scale * value
	}
}

// Transpose turns a matrix in place, and returns it.
func Transpose(m []float64, n int) []float64 {
	for i := range n {
		for j := range i {
			m[i*n+j], m[j*n+i] = m[j*n+i], m[i*n+j]
		}
	}
	return m
}

// Mirror copies the lower triangle onto the upper one, and returns the matrix.
func Mirror(m []float64, n int) []float64 {
	for i := range n {
		for j := range i {
			m[j*n+i] = m[i*n+j]
		}
	}
	return m
}

// Product returns a·b. It skips the zeros of a triangular a.
func Product(a, b []float64, n int) []float64 { return product(a, b, n, false) }

// LowerProduct returns a matrix whose lower triangle is that of a·b.
func LowerProduct(a, b []float64, n int) []float64 { return product(a, b, n, true) }

func product(a, b []float64, n int, lower bool) []float64 {
	left, right, result := kernel.Dense(a, n, n), kernel.Dense(b, n, n), kernel.Dense(make([]float64, n*n), n, n)
	if n < kernel.Lanes {
		for i := range n {
			for t, v := range left.Row(i) {
				if v != 0 {
					AddScaled(result.Row(i), v, right.Row(t))
				}
			}
		}
		return result.Data
	}
	band := kernel.BandOf(n, n, func(i, j int) bool { return a[i*n+j] != 0 })
	strip := kernel.NewMatrix(n, kernel.Lanes) // It stays in cache while a goes by.
	for next := 0; next < n; next += kernel.Lanes {
		col, row := min(next, n-kernel.Lanes), 0
		if lower {
			row = col - col%kernel.BlockRows
		}
		strip.CopyFrom(right.ColRange(col, kernel.Lanes))
		kernel.Product(result.RowRange(row, n-row).ColRange(col, kernel.Lanes), left.RowRange(row, n-row), band.From(row), strip)
	}
	return result.Data
}

// Congruent returns a·m·aᵀ, for a symmetric m.
func Congruent(a, m []float64, n int) []float64 {
	return Mirror(LowerProduct(a, Transpose(Product(a, m, n), n), n), n)
}

// Gram returns u·uᵀ.
func Gram(u kernel.Matrix) []float64 {
	n, whole := u.Rows, kernel.InLanes(u.Cols)
	gram := make([]float64, n*n)
	if whole > 0 {
		kernel.Gram(kernel.Dense(gram, n, n), kernel.LowerBand(n, n), u.Narrow(whole), u.Narrow(whole))
	}
	for i := range n {
		for j := range i + 1 {
			gram[i*n+j] += Dot(u.Row(i)[whole:], u.Row(j)[whole:])
		}
	}
	return Mirror(gram, n)
}

// Cholesky returns the lower factor L of a matrix plus a diagonal, or nil if that sum is not positive definite.
func Cholesky(m, diagonal []float64, n int) []float64 {
	factor := kernel.Dense(make([]float64, n*n), n, n)
	for first := 0; first < n; first += kernel.Lanes {
		end := min(n, first+kernel.Lanes)
		if first > 0 { // The panel starts as what the columns before it explain.
			below := factor.RowRange(first, n-first)
			kernel.Gram(below.ColRange(first, end-first), nil, below.Narrow(first), below.RowRange(0, end-first).Narrow(first))
		}
		for i := first; i < n; i++ {
			row := factor.Row(i)
			for j := first; j < min(i, end); j++ {
				other := factor.Data[j*n:]
				row[j] = (m[i*n+j] - row[j] - Dot(row[first:j], other[first:])) / other[j]
			}
			if i >= end {
				continue
			}
			rest := m[i*n+i] - row[i] - Dot(row[first:i], row[first:])
			if diagonal != nil {
				rest += diagonal[i]
			}
			if !(rest > 0) {
				return nil
			}
			row[i] = math.Sqrt(rest)
			clear(row[i+1 : end])
		}
	}
	return factor.Data
}

// InvertLower returns the inverse of a lower triangle.
func InvertLower(factor []float64, n int) []float64 {
	lower, inverse := kernel.Dense(factor, n, n), kernel.Dense(make([]float64, n*n), n, n)
	for first := 0; first < n; first += kernel.Lanes {
		count := min(kernel.Lanes, n-first)
		for col := 0; col < first; col += kernel.Lanes {
			known := inverse.RowRange(col, first-col).ColRange(col, kernel.Lanes)
			kernel.Product(inverse.RowRange(first, count).ColRange(col, kernel.Lanes), lower.RowRange(first, count).ColRange(col, first-col), nil, known)
		}
		for i := first; i < first+count; i++ {
			row, own := inverse.Row(i), lower.Row(i)
			for t := first; t < i; t++ {
				AddScaled(row, own[t], inverse.Row(t)[:t+1])
			}
			row[i] = 1 / own[i]
			for j := range i {
				row[j] *= -row[i]
			}
		}
	}
	return inverse.Data
}

// Inverse returns (L·Lᵀ)⁻¹.
func Inverse(factor []float64, n int) []float64 {
	return Gram(kernel.Dense(Transpose(InvertLower(factor, n), n), n, n))
}

// HalfLogDeterminant returns ½ log |L·Lᵀ|.
func HalfLogDeterminant(factor []float64, n int) float64 {
	fraction, exponent := 1.0, 0
	for d := range n {
		var gained int
		fraction, gained = math.Frexp(fraction * factor[d*n+d])
		exponent += gained
	}
	return math.Log(fraction) + math.Ln2*float64(exponent)
}

// Eliminate runs Gauss-Jordan elimination on the first pivots of [A | B], where A is positive semidefinite. With all of
// A's, B becomes a solution of A·X = B. An unknown that the ones before it leave undetermined is 0.
func Eliminate(m kernel.Matrix, pivots int) {
	const least = 1e-12
	before := make([]float64, pivots)
	for p := range before {
		before[p] = m.At(p, p)
	}
	for p := range pivots {
		row, pivot := m.Row(p), m.At(p, p)
		if !(pivot > least*before[p] && pivot > 0) {
			clear(row)
			continue
		}
		for j := range row {
			row[j] /= pivot
		}
		for i := range m.Rows {
			if i != p {
				AddScaled(m.Row(i), -m.At(i, p), row)
			}
		}
	}
}
