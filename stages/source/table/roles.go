package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
)

// Arguments are those of a table in any format.
type Arguments struct {
	Files
	Features   []string `baum:"features,required" help:"The columns that models read: names or globs, in the order given. A list column is a vector."`
	Covariates []string `baum:"covariates" help:"Columns that models may condition on, and do not model: names or globs. One of text is a factor."`
	Sequence   string   `baum:"sequence" help:"Rows with one value in this column form a sequence, even if sequences are interleaved."`
	Order      string   `baum:"order" help:"The column that orders the rows of a sequence. The default is file order."`
	Dates      string   `baum:"dates" choices:"day_first month_first year_first" help:"How to read dates such as 01/02/03 in the order column. The default is the one way that fits them all."`
	Weight     string   `baum:"weight" help:"The column with the number of copies that each row, or sequence, counts as."`
	Missing    []string `baum:"missing" noun:"list(number or string)" help:"Values of features that stand for a missing one, such as -999."`
	Symbols    []string `baum:"symbols" help:"Features or covariates that are text, though their cells may look like numbers: names or globs."`
	Tokens     string   `baum:"tokens" choices:"characters words" help:"Makes each cell of the one text feature a sequence."`
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	switch {
	case len(a.Features) == 0:
		return plugins.Invalid("features", "must name at least one column")
	case a.Tokens != "" && (len(a.Features) > 1 || a.Sequence != "" || a.Order != ""):
		return plugins.Invalid("tokens", "makes each cell a sequence, so it takes one feature and neither sequence nor order")
	}
	_, err := NewPattern("pattern", a.Pattern)
	return err
}

// Roles lists the columns with a role other than feature, label first; "" for each that there is none.
func (a *Arguments) Roles() []string { return []string{a.Label, a.Sequence, a.Order, a.Weight} }

// Wanted lists the names and globs of all columns that have a role.
func (a *Arguments) Wanted() []string {
	return slices.DeleteFunc(slices.Concat(a.Features, a.Covariates, a.Roles()), func(name string) bool { return name == "" })
}

const (
	labelRole = iota
	sequenceRole
	orderRole
	weightRole
)

var roleNames = []string{"label", "sequence", "order", "weight"}

// Read reads a table's files into a data set. describe tells what one file holds.
func (a *Arguments) Read(ctx context.Context, run *plugins.Run, files []plugins.File, describe func(path string) (File, error)) (*data.Set, error) {
	pattern, _ := NewPattern("pattern", a.Pattern) // Validate has checked it.
	t, err := open(ctx, files, pattern, describe)
	if err != nil {
		return nil, err
	}
	if err := t.markSymbols(a.Symbols, a.Wanted()); err != nil {
		return nil, err
	}
	roles, assemblies := a.Roles(), make([]*assembly, len(roleNames))
	var batches []batch
	for role, name := range roles {
		i := data.Match(name, t.names())
		if name == "" {
			continue
		}
		if i < 0 || t.fields[i].List {
			return nil, plugins.Invalid(roleNames[role], "names %q, which is not a column of single values in %s.%s", name, files[0].Name, blame.Suggest(name, t.names()))
		}
		var s sink
		assemblies[role], s = t.assemble(t.fields[i], role == weightRole || role == orderRole && t.fields[i].Numeric && !t.fields[i].Long)
		roles[role], batches = s.field.Name, append(batches, batch{sinks: []sink{s}})
	}
	roles = append(roles, a.Transcript)
	covariates, err := a.planCovariates(ctx, t, roles)
	if err != nil {
		return nil, err
	}
	fields, err := t.pick("features", a.Features, append(roles, namesOf(covariates.fields)...))
	if err == nil {
		err = covariates.checkApart(fields)
	}
	if err != nil {
		return nil, err
	}
	fields[0].Numeric = fields[0].Numeric && a.Tokens == ""
	l := a.newLayout(t)
	featureBatches, err := l.plan(ctx, fields)
	if err == nil {
		err = t.read(ctx, slices.Concat(batches, featureBatches, covariates.batches))
	}
	if err != nil {
		return nil, err
	}
	l.storeTexts(a.Missing)
	var warnings []string
	l.set.Origin, warnings = t.origin(fields)
	for _, warning := range slices.Concat(t.warnings(), warnings) {
		run.Warnf("%s", warning)
	}
	if l.set.Origin.Spellings, err = t.spellings(ctx, fields); err != nil {
		return nil, err
	}
	l.set.Origin.Reading = map[string]any{"features": namesOf(fields), "sequence": a.Sequence, "order": a.Order, "tokens": a.Tokens, "missing": a.Missing}
	if err := cmp.Or(a.assignRoles(&l.set, assemblies), a.tokenize(run, &l.set)); err != nil {
		return nil, err
	}
	covariates.attach(&l.set, a.Missing)
	return l.set.Origin.Adopt(l.set), nil
}

func (a *Arguments) newLayout(t *table) *layout {
	l := &layout{table: t, texts: map[int]*assembly{}}
	for _, text := range a.Missing {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			l.missing = append(l.missing, number, float64(float32(number))) // A file may hold it in single precision.
		}
	}
	return l
}

func (a *Arguments) assignRoles(s *data.Set, assemblies []*assembly) (err error) {
	columns := make([]*data.Column, len(assemblies))
	for role, assembly := range assemblies {
		if assembly == nil {
			continue
		}
		columns[role] = assembly.finish()
		if role == orderRole {
			if columns[role], err = a.orderOf(columns[role], s.Origin.Reading); err != nil {
				return err
			}
		}
		if role == labelRole {
			continue
		}
		if record := columns[role].FirstNull(); record >= 0 {
			return fmt.Errorf("%s has no value in the %s column %q", s.Origin.Place(record), roleNames[role], assembly.Name)
		}
	}
	if c := columns[labelRole]; c != nil {
		s.Origin.SetLabel(c)
	}
	s.Arrange(columns[sequenceRole], columns[orderRole])
	c := columns[weightRole]
	if c == nil {
		return nil
	}
	s.Origin.Weights = c.Numbers
	if record := slices.IndexFunc(c.Numbers, func(w float64) bool { return w < 0 || w > 1e15 }); record >= 0 {
		return fmt.Errorf("%s: the weight %s must lie between 0 and 1e15", s.Origin.Place(record), c.Text(record))
	}
	if row := data.Varies(s, s.Weight); row >= 0 {
		return fmt.Errorf("%s: the weight changes within a sequence, but a sequence has one weight", s.Place(row))
	}
	return nil
}

// Recode gives symbols, which values hold in any order, their sorted order. It makes those in missing NaN.
func Recode(s *data.Set, symbols, missing []string) {
	sorted := slices.DeleteFunc(slices.SortedFunc(slices.Values(symbols), data.CompareText), func(symbol string) bool { return slices.Contains(missing, symbol) })
	codes := make([]float64, len(symbols))
	for i, symbol := range symbols {
		code, kept := slices.BinarySearchFunc(sorted, symbol, data.CompareText)
		codes[i] = float64(code)
		if !kept {
			codes[i], s.Gaps = math.NaN(), true
		}
	}
	for i, v := range s.Values {
		s.Values[i] = codes[int(v)]
	}
	s.Features[0].Symbols = sorted
}
