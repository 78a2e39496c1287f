package predict

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
)

// A Column is the cells of one field. Its methods Number, Text and Value give a cell by its line.
type Column = data.Column

// Numbers makes a column of numbers. NaN is a missing one.
func Numbers(name string, cells ...float64) *Column { return &Column{Name: name, Numbers: cells} }

// Texts makes a column of text. "" is a missing cell.
func Texts(name string, cells ...string) *Column {
	var dictionary data.Dictionary
	c := data.NewText(name, nil, len(cells))
	for i, cell := range cells {
		c.Integers[i] = data.Null
		if cell != "" {
			c.Integers[i] = dictionary.Code(cell)
		}
	}
	c.Symbols = dictionary.Symbols
	return c
}

// A Table is columns of one length.
type Table []*Column

// Lines counts the lines.
func (t Table) Lines() int {
	if len(t) == 0 {
		return 0
	}
	return t[0].Len()
}

// Column returns a column by its name, or nil.
func (t Table) Column(name string) *Column {
	if i := data.Match(name, t.names()); i >= 0 {
		return t[i]
	}
	return nil
}

func (t Table) names() []string {
	names := make([]string, len(t))
	for i, c := range t {
		names[i] = c.Name
	}
	return names
}

func (t Table) need(role, name string) (*Column, error) {
	c := t.Column(name)
	if c == nil {
		return nil, fmt.Errorf("the model needs the %s %q, which the data lacks.%s", role, name, blame.Suggest(name, t.names()))
	}
	return c, nil
}

func (t Table) check() error {
	if t.Lines() == 0 {
		return errors.New("there are no rows")
	}
	for i, c := range t {
		if c.Len() != t.Lines() {
			return fmt.Errorf("the column %q has %d cells, but %q has %d", c.Name, c.Len(), t[0].Name, t.Lines())
		}
		if slices.Index(t.names(), c.Name) < i {
			return fmt.Errorf("there are two columns named %q", c.Name)
		}
	}
	return nil
}

// newSet gives columns the roles that they had in training.
func (m *Model) newSet(t Table, sequence string) (*data.Set, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	features, values, err := m.weave(t, "feature", m.Features())
	if err != nil {
		return nil, err
	}
	set := data.Set{Features: features, Values: values, Rate: m.rate()}
	if set.Gaps, err = check(features, values); err != nil {
		return nil, err
	}
	covariates, values, err := m.weave(t, "covariate", m.Covariates())
	if err != nil {
		return nil, err
	}
	set.CovariateValues = values
	for _, c := range covariates {
		set.Covariates = append(set.Covariates, data.Covariate{Name: c.Name, Levels: c.Symbols})
	}
	isFeature := func(c *Column) bool { return slices.Contains(data.FeatureNames(features), c.Name) }
	origin := data.NewOrigin(t.Lines(), slices.DeleteFunc(slices.Clone(t), isFeature)...)
	origin.Reading = map[string]any{"sequence": sequence}
	if sequence != "" {
		ids, err := t.need("sequence column", sequence)
		if err == nil {
			err = complete(ids, origin)
		}
		if err != nil {
			return nil, err
		}
		set.Arrange(ids, nil)
	}
	return origin.Adopt(set), nil
}

// complete refuses a row that is in no sequence.
func complete(ids *Column, origin *data.Origin) error {
	for record := range ids.Len() {
		if ids.IsNull(record) {
			return fmt.Errorf("%s has no value in the sequence column %q", origin.Place(record), ids.Name)
		}
	}
	return nil
}

// weave lays some columns out by row. A cell of text is its code among the column's symbols.
func (m *Model) weave(t Table, role string, names []string) ([]data.Feature, []float64, error) {
	features, values := make([]data.Feature, len(names)), make([]float64, len(names)*t.Lines())
	var gaps []float64
	for _, text := range m.reading.Missing {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			gaps = append(gaps, number)
		}
	}
	for d, name := range names {
		c, err := t.need(role, name)
		if err != nil {
			return nil, nil, err
		}
		features[d] = data.Feature{Name: c.Name, Symbols: c.Symbols}
		for row := range c.Len() {
			value := c.Number(row)
			if c.Kind == data.Time { // A source counts times in seconds.
				value *= c.Tick.Seconds()
			}
			if c.Kind == data.Text && slices.Contains(m.reading.Missing, c.Text(row)) || c.Kind != data.Text && slices.Contains(gaps, value) {
				value = math.NaN()
			}
			values[row*len(names)+d] = value
		}
	}
	return features, values, nil
}
