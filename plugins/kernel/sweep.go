package kernel

// These run a recursion along a tile whose columns are steps of [Lanes] each. With few rows, checking and copying the
// operands for every step would cost more than its arithmetic.

// Forward takes α through the steps of b. Each sets predicted by [Product] of a and α, and then the next α by
// [Advance]. alpha is one step wider than b, and starts with the step before.
func Forward(alpha, predicted, b, a Matrix, band Band, inverse []float64, least float64) {
	n, cols := b.Rows, b.Cols
	require(b.isTile() && alpha.holds(n, cols+Lanes) && predicted.holds(n, cols) && a.holds(n, n) && len(inverse) >= cols)
	a.Rows = n
	for col := 0; col < cols; col += Lanes {
		now := predicted.step(n, col)
		bandedProduct(now, &a, band, alpha.step(n, col))
		advance(alpha.step(n, col+Lanes), now, b.step(n, col), inverse[col:], least)
	}
}

// Backward takes β, which is one step, back through the steps of b. Each sets w by [Weigh] of b, β and inverse, and
// then β by [Product] of a and w. w may be b.
func Backward(beta, w, b, a Matrix, band Band, inverse []float64, least float64) {
	n, cols := b.Rows, b.Cols
	require(b.isTile() && beta.holds(n, Lanes) && w.holds(n, cols) && a.holds(n, n) && len(inverse) >= cols)
	a.Rows = n
	message := beta.step(n, 0)
	for col := cols - Lanes; col >= 0; col -= Lanes {
		now := w.step(n, col)
		weigh(now, b.step(n, col), message, inverse[col:], least)
		bandedProduct(message, &a, band, now)
	}
}

func (m *Matrix) step(rows, col int) *Matrix { return &Matrix{m.Data[col:], rows, Lanes, m.Stride} }
