package table

import (
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

func allMissing(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) })
}

// store writes pieces, each of some width, to the features from first on.
func (l *layout) store(p part, pieces []*data.Column, first, width int) error {
	columns := make([][]float64, len(pieces))
	for j, piece := range pieces {
		var err error
		if columns[j], err = Numbers(piece); err != nil {
			return fmt.Errorf("%s, column %q: %w", p.name, l.set.Features[first+j].Name, err)
		}
		if len(columns[j]) != width*p.Rows && allMissing(columns[j]) {
			columns[j] = slices.Repeat([]float64{math.NaN()}, width*p.Rows)
		}
		if len(columns[j]) != width*p.Rows {
			return fmt.Errorf("%s has lists of %d values where %q is one of %d", p.name, len(columns[j])/p.Rows, l.set.Features[first].Name, width)
		}
		if at := l.screen(columns[j]); at >= 0 {
			return fmt.Errorf("%s, column %q: %s is too large for a feature, which must lie within ±%g; to treat it as missing, list it in missing",
				l.locate(p.first+at/width), l.set.Features[first+j+at%width].Name, trees.FormatNumber(columns[j][at]), Largest)
		}
	}
	stride := len(l.set.Features)
	out := l.set.Values[p.first*stride+first:]
	if width == 1 {
		weave(out, stride, columns)
		return nil
	}
	for row := range p.Rows {
		copy(out[row*stride:][:width], columns[0][row*width:])
	}
	return nil
}

// weave writes columns side by side, into rows that start stride apart.
func weave(out []float64, stride int, columns [][]float64) {
	const few = 64 // rows, which stay in cache for all the columns
	for from, rows := 0, len(columns[0]); from < rows; from += few {
		end, j := min(rows, from+few), 0
		for ; j+4 <= len(columns); j += 4 {
			weaveFour(out[from*stride+j:], stride, columns[j][from:end], columns[j+1][from:], columns[j+2][from:], columns[j+3][from:])
		}
		for ; j < len(columns); j++ {
			for row, v := range columns[j][from:end] {
				out[(from+row)*stride+j] = v
			}
		}
	}
}

// weaveFour stays a call, so that its loop has the registers to itself.
//
//go:noinline
func weaveFour(out []float64, stride int, a, b, c, d []float64) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for row := range a {
		four := (*[4]float64)(out[row*stride:])
		four[0], four[1], four[2], four[3] = a[row], b[row], c[row], d[row]
	}
}

// screen gives every missing value one form. It returns the place of a value that is too large, or -1.
func (l *layout) screen(values []float64) int {
	gaps, largest, sound := false, float64(Largest), 0
	if l.missing != nil {
		largest = -1
	} else if whole := kernel.InLanes(len(values)); whole > 0 && kernel.Dot(values[:whole], values[:whole]) < Largest*Largest/2 {
		sound = whole
	}
	for i := sound; i < len(values); i++ {
		v := values[i]
		if math.Abs(v) <= largest {
			continue
		}
		if math.IsNaN(v) || slices.Contains(l.missing, v) {
			values[i], gaps = math.NaN(), true
		} else if math.Abs(v) > Largest {
			return i
		}
	}
	if gaps {
		l.gaps.Store(true)
	}
	return -1
}

// storeTexts writes the features that are text, coded by their sorted symbols.
func (l *layout) storeTexts(missing []string) {
	stride := len(l.set.Features)
	l.set.Gaps = l.gaps.Load()
	for d, a := range l.texts {
		column := a.text()
		for i, code := range column.Integers {
			if len(missing) > 0 && code != data.Null && slices.Contains(missing, column.Symbols[code]) {
				column.Integers[i] = data.Null
			}
		}
		var codes []int32
		codes, l.set.Features[d].Symbols = column.Categories()
		for row, code := range codes {
			l.set.Values[row*stride+d] = float64(code)
			if code < 0 {
				l.set.Values[row*stride+d], l.set.Gaps = math.NaN(), true
			}
		}
	}
}
