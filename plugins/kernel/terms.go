package kernel

// Terms hold a scale and a shift for each of some centres and each feature, laid out as [Distances] reads them.
type Terms struct{ numbers Matrix }

// termSize counts the numbers of a scale and a shift.
const termSize = 2 * termCopies

// NewTerms allocates terms of zero.
func NewTerms(centres, features int) Terms { return Terms{NewMatrix(centres, termSize*features)} }

// Set stores the term (x·scale − shift)² of centre k and feature d.
func (t Terms) Set(k, d int, scale, shift float64) {
	term := t.numbers.Row(k)[termSize*d:]
	for i := range termCopies {
		term[i], term[termCopies+i] = scale, shift
	}
}

// From views the terms of the centres from first on.
func (t Terms) From(first int) Terms { return Terms{t.numbers.RowRange(first, t.numbers.Rows-first)} }

// Distances sets dst[k][t] = bias[k] − Σ_d (x[d][t]·scale[k][d] − shift[k][d])².
func Distances(dst, x Matrix, terms Terms, bias []float64) {
	numbers := &terms.numbers
	require(dst.isTile() && x.holds(x.Rows, dst.Cols) && numbers.holds(dst.Rows, termSize*x.Rows) && len(bias) >= dst.Rows)
	for k := 0; k < dst.Rows; k += BlockRows {
		distances(dst.block(k, 0, dst.Cols), &x, numbers.block(k, 0, numbers.Cols), bias[k:])
	}
}
