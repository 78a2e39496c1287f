package table

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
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

// markSymbols makes some fields text, whatever they hold. One that is wanted but absent is left for its role to report.
func (t *table) markSymbols(globs, wanted []string) error {
	for _, glob := range globs {
		found := Select(glob, t.names())
		if found == nil && !slices.Contains(wanted, glob) {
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

func (f Field) feature() data.Feature {
	if f.Kind == data.Text && !f.Numeric {
		return data.Feature{Name: f.Name}
	}
	return data.Feature{Name: f.Name, Unit: cmp.Or(f.Unit, f.TimeUnit())}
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
		l.set.Features = append(l.set.Features, field.feature())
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
