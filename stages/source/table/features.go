package table

import (
	"context"
	"fmt"
	"math"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

const (
	// Largest is the size of the largest feature. Sums of squares of such stay finite.
	Largest      = 1e100
	mostFeatures = 1 << 16
	mostValues   = 1 << 36
)

// Select lists the names that a feature stands for: itself, or a glob's matches in order. Letter case counts only if
// something matches without ignoring it.
func Select(feature string, names []string) []int {
	if i := data.Match(feature, names); i >= 0 {
		return []int{i}
	}
	var found []int
	for _, fold := range []func(string) string{strings.Clone, strings.ToLower} {
		for i, name := range names {
			// Globs stop at slashes, which mean nothing in a column's name.
			matches, _ := path.Match(strings.ReplaceAll(fold(feature), "/", "\x00"), strings.ReplaceAll(fold(name), "/", "\x00"))
			if matches && !isRowIndex(name) {
				found = append(found, i)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// isRowIndex knows the names under which pandas and R save their row numbers.
func isRowIndex(name string) bool {
	return name == "" || strings.HasPrefix(name, "__index_level_") || strings.HasPrefix(name, "Unnamed: ")
}

// pick returns the fields that are features or covariates, leaving those with another role out of globs.
func (t *table) pick(argument string, features, roles []string) ([]Field, error) {
	var picked []Field
	names, taken := t.names(), map[string]bool{}
	for _, feature := range features {
		found := Select(feature, names)
		if data.Match(feature, names) < 0 {
			found = slices.DeleteFunc(found, func(i int) bool { return slices.Contains(roles, names[i]) })
		} else if name := names[found[0]]; name == roles[0] {
			return nil, plugins.Invalid(argument, "has the label %q among them, which would give every answer away", name)
		}
		if len(found) == 0 {
			return nil, plugins.Invalid(argument, "names %q, which matches no column of %s.%s", feature, t.parts[0].name, blame.Suggest(feature, names))
		}
		for _, i := range found {
			if !taken[names[i]] {
				picked, taken[names[i]] = append(picked, t.fields[i]), true
			}
		}
	}
	return picked, nil
}

// markSymbols makes some fields text, whatever they hold.
func (t *table) markSymbols(globs []string) error {
	for _, glob := range globs {
		found := Select(glob, t.names())
		if found == nil {
			return plugins.Invalid("symbols", "names %q, which matches no column of %s.%s", glob, t.parts[0].name, blame.Suggest(glob, t.names()))
		}
		for _, i := range found {
			if field := &t.fields[i]; !field.List {
				field.Type = data.Type{Kind: data.Text}
				field.Loose, field.Numeric = false, false
			}
		}
	}
	return nil
}

// A layout places the fields' values in the rows of a set.
type layout struct {
	*table
	set     data.Set
	missing []float64
	texts   map[int]*assembly // by feature
	gaps    atomic.Bool
}

// plan allocates the set, and returns the batches that fill it.
func (l *layout) plan(ctx context.Context, fields []Field) ([]batch, error) {
	// Neighbouring columns are stored together, so that each cache line of the set is written once. Where parts are
	// few, the cores share the columns.
	const widest = 32
	sharing := (runtime.GOMAXPROCS(0)-1)/len(l.parts) + 1
	groups := ((len(fields)-1)/(widest*sharing) + 1) * sharing
	together := max(4, (len(fields)-1)/groups+1)
	var batches []batch
	var open []sink
	flush := func(first, width int) {
		if len(open) > 0 {
			batches = append(batches, batch{open, func(p part, pieces []*data.Column) error { return l.store(p, pieces, first, width) }})
		}
		open = nil
	}
	for _, field := range fields {
		at := len(l.set.Features)
		isText := field.Kind == data.Text && !field.Numeric
		if field.List || isText || len(open) == together {
			flush(at-len(open), 1)
		}
		switch {
		case isText:
			a, s := l.assemble(field, false)
			l.texts[at] = a
			batches = append(batches, batch{sinks: []sink{s}})
		case field.List:
			width, err := l.listWidth(ctx, field)
			if err != nil {
				return nil, err
			}
			for i := range width {
				l.set.Features = append(l.set.Features, data.Feature{Name: fmt.Sprintf("%s[%d]", field.Name, i)})
			}
			open = []sink{{field: field, numbers: true}}
			flush(at, width)
			continue
		default:
			open = append(open, sink{field: field, numbers: true})
		}
		l.set.Features = append(l.set.Features, data.Feature{Name: field.Name})
	}
	width := len(l.set.Features)
	flush(width-len(open), 1)
	if width > mostFeatures || width*l.records > mostValues {
		return nil, fmt.Errorf("the data has %d rows of %d features; the limits are %d features and %d values", l.records, width, mostFeatures, mostValues)
	}
	l.set.Values = memory.Allocate[float64](width * l.records)
	return batches, nil
}

func (l *layout) listWidth(ctx context.Context, field Field) (width int, err error) {
	for i := 0; field.List && i < len(l.parts) && width == 0 && err == nil; i++ {
		err = l.parts[i].each([]sink{{field: field, numbers: true}}, func(block part, pieces []*data.Column) error {
			if !allMissing(pieces[0].Numbers) {
				width = pieces[0].Len() / block.Rows
			}
			return ctx.Err()
		})
	}
	return max(1, width), err
}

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
	} else if whole := len(values) / kernel.Lanes * kernel.Lanes; whole > 0 && kernel.Dot(values[:whole], values[:whole]) < Largest*Largest/2 {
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
