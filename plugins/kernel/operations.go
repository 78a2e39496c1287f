package kernel

import "math"

// Ones is a tile's row of ones. It must not be changed.
var Ones = func() []float64 {
	m := NewTile(1)
	m.Fill(1)
	return m.Row(0)
}()

// Gather fills a tile from the rows of a table: dst[i][t] = table[offsets[t]+i].
func Gather(dst Matrix, table []float64, offsets []int) {
	require(dst.isTile() && within(offsets[:dst.Cols], len(table)-dst.Rows))
	gather(&dst, table, offsets)
}

// Scatter adds a tile to the rows of a table, column by column: table[offsets[t]+i] += src[i][t].
// Two of those rows must be the same or not overlap.
func Scatter(table []float64, offsets []int, src Matrix) {
	require(src.isTile() && within(offsets[:src.Cols], len(table)-src.Rows))
	scatter(table, offsets, &src)
}

// within checks whole lanes of offsets, without a branch for each: one below 0 or above most sets the sign bit.
func within(offsets []int, most int) bool {
	signs := most
	for ; len(offsets) >= 4; offsets = offsets[4:] {
		a, b, c, d := offsets[0], offsets[1], offsets[2], offsets[3]
		signs |= (a | b | c | d) | ((most - a) | (most - b) | (most - c) | (most - d))
	}
	return len(offsets) == 0 && signs >= 0
}

// Prefetch starts to bring count numbers from each offset into the cache. They may lie past the table's end.
func Prefetch(table []float64, offsets []int, count int) {
	require(len(offsets) > 0)
	prefetch(table, offsets, count)
}

// Affine sets dst[i][t] = x[i][t]·scale + offsets[i].
func Affine(dst, x Matrix, scale float64, offsets []float64) {
	require(dst.isTile() && x.holds(dst.Rows, dst.Cols) && len(offsets) >= dst.Rows)
	affine(&dst, &x, scale, offsets)
}

// Multiply sets dst[i][t] = a[i][t]·b[i][t].
func Multiply(dst, a, b Matrix) {
	require(dst.isTile() && a.holds(dst.Rows, dst.Cols) && b.holds(dst.Rows, dst.Cols))
	multiply(&dst, &a, &b)
}

// Divide sets dst[i][t] = a[i][t] / b[i][t] for b ≥ 0, taking 0/0 as 0.
func Divide(dst, a, b Matrix) {
	require(dst.isTile() && a.holds(dst.Rows, dst.Cols) && b.holds(dst.Rows, dst.Cols))
	divide(&dst, &a, &b)
}

// Weigh sets dst[i][t] = a[i][t]·b[i][t]·by[t], or 0 where that is under least. Denormal numbers are slow.
func Weigh(dst, a, b Matrix, by []float64, least float64) {
	require(dst.isTile() && a.holds(dst.Rows, dst.Cols) && b.holds(dst.Rows, dst.Cols) && len(by) >= dst.Cols)
	weigh(&dst, &a, &b, by, least)
}

// Advance is Bayes' rule on each column: with u[i] = max(a[i][t]·b[i][t], least), it sets inverse[t] = 1 / Σ u[i]
// and dst[i][t] = u[i]·inverse[t].
func Advance(dst, a, b Matrix, inverse []float64, least float64) {
	require(dst.isTile() && a.holds(dst.Rows, dst.Cols) && b.holds(dst.Rows, dst.Cols) && len(inverse) >= dst.Cols)
	advance(&dst, &a, &b, inverse, least)
}

const (
	// LeastCutoff is the lowest cutoff that Softmax takes.
	LeastCutoff = -700
	// Negligible is the cutoff for responsibilities: a share this far under the largest changes no sum.
	Negligible = -45
)

// Softmax exponentiates each column about its peak: with peak[t] = max(m[i][t] + bias[i]), it sets
// m[i][t] = exp(m[i][t] + bias[i] − peak[t]), or 0 where the exponent is under cutoff, and total[t] = Σ m[i][t].
// A column of −∞ gets a finite peak and a total of 0.
func Softmax(m Matrix, bias, peak, total []float64, cutoff float64) {
	require(m.isTile() && len(bias) >= m.Rows && len(peak) >= m.Cols && len(total) >= m.Cols && cutoff >= LeastCutoff)
	softmax(&m, bias, peak, total, cutoff)
}

// Exp sets dst[t] = exp src[t], or 0 where src[t] is under cutoff. No src[t] may exceed 700.
func Exp(dst, src []float64, cutoff float64) {
	require(isLine(dst) && len(src) >= len(dst) && cutoff >= LeastCutoff)
	exponential(dst, src, cutoff)
}

// Log sets dst[t] = log src[t], for zero and positive normal numbers.
func Log(dst, src []float64) {
	require(isLine(dst) && len(src) >= len(dst))
	log(dst, src)
}

// Product sets dst = a·x, where a is zero outside its band. dst and x must not overlap.
func Product(dst, a Matrix, band Band, x Matrix) {
	require(dst.isTile() && a.holds(dst.Rows, x.Rows) && x.holds(x.Rows, dst.Cols))
	a.Rows = dst.Rows // The kernel writes a row for each of a's.
	bandedProduct(&dst, &a, band, &x)
}

func bandedProduct(dst, a *Matrix, band Band, x *Matrix) {
	for i := 0; i < dst.Rows; i += BlockRows {
		first, count := band.columns(i, x.Rows)
		product(dst.block(i, 0, dst.Cols), a.block(i, first, count), x.rows(first, count))
	}
}

// Blend is a product with another matrix for each column: dst[j][t] = Σ_i a[j][t + i·gap]·x[i][t].
// dst and x must not overlap.
func Blend(dst, a Matrix, gap int, x Matrix) {
	require(dst.isTile() && x.holds(x.Rows, dst.Cols) && gap >= 0 && a.holds(dst.Rows, dst.Cols))
	require(len(a.Data) >= (dst.Rows-1)*a.Stride+(x.Rows-1)*gap+dst.Cols)
	blend(&dst, &a, &x, gap)
}

// Mahalanobis sets dst[t] = bias − ‖offsets + a·x[t]‖², for each column of x. a is lower triangular in its last
// columns, and what lies above that diagonal is not read.
func Mahalanobis(dst []float64, a, x Matrix, offsets []float64, bias float64) {
	require(x.isTile() && a.holds(a.Rows, x.Rows) && a.Rows <= x.Rows && len(dst) >= x.Cols && len(offsets) >= a.Rows)
	mahalanobis(dst, &a, &x, offsets, bias, x.Rows-a.Rows)
}

// Gram adds u·vᵀ to dst: dst[i][j] += Σ_t u[i][t]·v[j][t]. It may skip elements outside the band.
func Gram(dst Matrix, band Band, u, v Matrix) {
	require(u.isTile() && v.holds(v.Rows, u.Cols) && dst.holds(u.Rows, v.Rows))
	for i := 0; i < u.Rows; i += BlockRows {
		first, count := band.columns(i, v.Rows)
		gram(dst.block(i, first, count), u.block(i, 0, u.Cols), v.rows(first, count))
	}
}

// Moments adds the lower triangle of Σ_t weights[k][t]·x[t]·x[t]ᵀ to row k of dst, which holds a square matrix.
// Each product of two rows of x serves several rows of weights.
func Moments(dst, weights, x Matrix) {
	n := x.Rows
	require(weights.isTile() && weights.Cols <= TileWidth && x.holds(n, weights.Cols) && dst.holds(weights.Rows, n*n))
	blocks := (weights.Rows + scaledRows - 1) / scaledRows
	for b := range blocks {
		first, end := b*weights.Rows/blocks, (b+1)*weights.Rows/blocks
		some := weights.rows(first, end-first)
		for i := range n {
			scaledGram(&Matrix{dst.Data[first*dst.Stride+i*n:], end - first, i + 1, dst.Stride}, some, x.rows(0, i+1), x.Row(i))
		}
	}
}

// AddRowSums adds the sum of row i to dst[i].
func AddRowSums(dst []float64, m Matrix) {
	Gram(Dense(dst, 1, m.Rows), nil, Repeat(Ones[:m.Cols], 1), m)
}

// MaxPlus is a step of Viterbi's algorithm on each column: best[t] = max_i (x[i][t] + gains[i]), and from[t] is the
// first such i, counted from first.
func MaxPlus(best, from []float64, x Matrix, gains []float64, first int) {
	require(x.isTile() && len(best) >= x.Cols && len(from) >= x.Cols && len(gains) >= x.Rows)
	maxPlus(best, from, &x, gains, float64(first))
}

// LogSumExp turns each column of m + bias into shares as Softmax does, and sets dst to the log of its summed
// exponentials. peak is scratch.
func LogSumExp(dst []float64, m Matrix, bias, peak, total []float64, cutoff float64) {
	Softmax(m, bias, peak, total, cutoff)
	Log(dst[:m.Cols], total)
	Mix(dst[:m.Cols], 0, 1, dst, 1, peak)
}

// Sum adds numbers in an order that depends only on their count.
func Sum(values []float64) float64 {
	var a, b, c, d float64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+values[0], b+values[1], c+values[2], d+values[3]
	}
	for _, v := range values {
		a += v
	}
	return (a + b) + (c + d)
}

// Dot is Σ a[i]·b[i], for a count that [Lanes] divides.
func Dot(a, b []float64) float64 {
	total := []float64{0}
	Gram(Dense(total, 1, 1), nil, Repeat(a, 1), Repeat(b, 1))
	return total[0]
}

// WeightedSum is Σ values[i]·weights[i], where a weight of 0 cancels even an infinite value.
func WeightedSum(values, weights []float64) float64 {
	total := 0.0
	for i, v := range values {
		if w := weights[i]; w != 0 {
			total = math.FMA(v, w, total)
		}
	}
	return total
}
