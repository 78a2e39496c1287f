package kernel

import (
	"slices"
	"unsafe"
)

// A Matrix is a row-major view of numbers. A Stride of 0 repeats one row.
type Matrix struct {
	Data               []float64
	Rows, Cols, Stride int
}

// NewTile allocates a matrix of TileWidth columns.
func NewTile(rows int) Matrix { return NewMatrix(rows, TileWidth) }

// NewMatrix allocates a matrix that starts on a cache line. Wide rows are padded, so that going down a column does
// not keep to one cache set.
func NewMatrix(rows, cols int) Matrix {
	const line = 8
	stride := cols
	if cols >= 2*Lanes {
		stride = (cols+line-1)/line*line | line
	}
	data := make([]float64, rows*stride+line)
	skip := -int(uintptr(unsafe.Pointer(&data[0]))/8) & (line - 1)
	return Matrix{data[skip : skip+rows*stride], rows, cols, stride}
}

// Dense views data as rows × cols, without padding.
func Dense(data []float64, rows, cols int) Matrix { return Matrix{data[:rows*cols], rows, cols, cols} }

// Repeat views one row as many.
func Repeat(row []float64, rows int) Matrix { return Matrix{row, rows, len(row), 0} }

// Padded rounds a count of columns up to whole lanes.
func Padded(cols int) int { return (cols + Lanes - 1) / Lanes * Lanes }

// InLanes rounds a count of columns down to whole lanes.
func InLanes(cols int) int { return cols / Lanes * Lanes }

// Row returns row i.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols] }

// At returns one element.
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.Stride+j] }

// Set stores one element.
func (m Matrix) Set(i, j int, v float64) { m.Data[i*m.Stride+j] = v }

// RowRange views count rows from first on.
func (m Matrix) RowRange(first, count int) Matrix {
	return Matrix{m.Data[min(first*m.Stride, len(m.Data)):], count, m.Cols, m.Stride}
}

// ColRange views count columns from first on.
func (m Matrix) ColRange(first, count int) Matrix {
	return Matrix{m.Data[first:], m.Rows, count, m.Stride}
}

// block views the rows that a kernel takes at once, from one element on.
func (m *Matrix) block(row, col, cols int) *Matrix {
	return &Matrix{m.Data[row*m.Stride+col:], min(BlockRows, m.Rows-row), cols, m.Stride}
}

// rows is RowRange for a kernel, which takes pointers.
func (m *Matrix) rows(first, count int) *Matrix {
	return &Matrix{m.Data[first*m.Stride:], count, m.Cols, m.Stride}
}

// Fill sets every element.
func (m Matrix) Fill(v float64) {
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] = v
		}
	}
}

// CopyFrom copies the elements of src, which has at least as many rows.
func (m Matrix) CopyFrom(src Matrix) {
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// holds reports whether assembly may touch rows × cols elements of m.
func (m *Matrix) holds(rows, cols int) bool {
	return rows > 0 && cols > 0 && m.Rows >= rows && m.Cols >= cols && m.Stride >= 0 && len(m.Data) >= (rows-1)*m.Stride+cols
}

// isTile reports whether m is whole and has whole lanes.
func (m *Matrix) isTile() bool { return m.Cols%Lanes == 0 && m.holds(m.Rows, m.Cols) }

func require(fits bool) {
	if !fits {
		panic("kernel: the operands' sizes do not fit")
	}
}

// A Band says which columns of a matrix can be other than zero: a range for each block of rows. Nil means all.
type Band [][2]int

// BandOf finds the band of a matrix from a test of its elements.
func BandOf(rows, cols int, nonzero func(i, j int) bool) Band {
	var band Band
	for first := 0; first < rows; first += BlockRows {
		lo, hi := cols-1, 1
		for i := first; i < min(first+BlockRows, rows); i++ {
			for j := range lo {
				if nonzero(i, j) {
					lo = j
					break
				}
			}
			for j := cols; j > hi; j-- {
				if nonzero(i, j-1) {
					hi = j
				}
			}
		}
		band = append(band, [2]int{lo, max(hi, lo+1)})
	}
	if !slices.ContainsFunc(band, func(span [2]int) bool { return span != [2]int{0, cols} }) {
		return nil
	}
	return band
}

// LowerBand is the band of a lower triangle.
func LowerBand(rows, cols int) Band {
	return BandOf(rows, cols, func(i, j int) bool { return j <= i })
}

// Area counts the elements that a product with the band reads.
func (b Band) Area(rows, cols int) (area int) {
	for row := 0; row < rows; row += BlockRows {
		_, count := b.columns(row, cols)
		area += count * min(BlockRows, rows-row)
	}
	return area
}

// From returns the band of the rows from one on, which starts a block.
func (b Band) From(row int) Band {
	if b == nil {
		return nil
	}
	return b[row/BlockRows:]
}

// columns returns the range of the block that starts at a row.
func (b Band) columns(row, cols int) (first, count int) {
	if b == nil {
		return 0, cols
	}
	span := b[row/BlockRows]
	require(0 <= span[0] && span[0] < span[1] && span[1] <= cols)
	return span[0], span[1] - span[0]
}

var zeros = make([]float64, 1<<16)

// Zeros returns a row of zeros, which must not be changed.
func Zeros(count int) []float64 {
	if count > len(zeros) {
		return make([]float64, count)
	}
	return zeros[:count]
}

// Narrow views the first cols columns.
func (m Matrix) Narrow(cols int) Matrix { return Matrix{m.Data, m.Rows, cols, m.Stride} }
