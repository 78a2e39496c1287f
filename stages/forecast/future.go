package forecast

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/formula"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Future makes rows to forecast, in the form that a model reads: no features, lags of 0, and the other covariates
// from some columns. Those may be the columns from which the model derives its covariates.
func Future(ctx context.Context, t *model.Trained, rows int, columns []*data.Column, place func(row int) string) (*model.Data, error) {
	blank := data.Set{Features: t.Features, Gaps: true, Values: memory.Allocate[float64](rows * len(t.Features))}
	for i := range blank.Values {
		blank.Values[i] = math.NaN()
	}
	with := func(columns []*data.Column) *data.Set {
		origin := data.NewOrigin(rows, columns...)
		origin.Locate = place
		return origin.Adopt(blank)
	}
	for _, step := range t.Lineage {
		columns = slices.Concat(derived(ctx, step, with(columns)), columns)
	}
	s := with(nil)
	s.Covariates, s.CovariateValues = slices.Clone(t.Covariates), memory.Allocate[float64](rows*len(t.Covariates))
	for i, covariate := range t.Covariates {
		if covariate.Lag > 0 {
			continue
		}
		c := find(columns, covariate.Name)
		if c == nil {
			return nil, fmt.Errorf("the model needs the covariate %q, which it lacks.%s", covariate.Name, blame.Suggest(covariate.Name, namesOf(columns)))
		}
		s.Covariates[i].Levels = c.Symbols
		for row := range rows {
			s.CovariatesOf(row)[i] = c.Number(row)
		}
	}
	s, err := s.Condition(ctx, t.Covariates)
	return &model.Data{Set: s}, err
}

// derived makes those of a step's covariates that the set does not give, and that its own row is enough for.
func derived(ctx context.Context, step *data.Step, s *data.Set) (made []*data.Column) {
	var covariates []formula.Named
	if parameters, _ := step.Parameters.(map[string]any); step.Type != "derive" || trees.Bind(parameters["covariates"], &covariates) != nil {
		return nil
	}
	for _, covariate := range covariates {
		given := slices.Contains(s.Origin.Carried, covariate.Name) && !slices.Contains(formula.Columns(covariate.Formula), covariate.Name)
		if given || formula.LooksBack(covariate.Formula) {
			continue
		}
		values, levels, err := formula.Evaluate(ctx, covariate.Formula, s)
		if err != nil && !slices.Contains(s.Origin.Carried, covariate.Name) {
			continue // If the model needs it, that is said later.
		}
		if err != nil {
			values = slices.Repeat([]float64{math.NaN()}, s.Rows())
		}
		made = append(made, &data.Column{Name: covariate.Name, Numbers: values, Symbols: levels})
	}
	return made
}

func namesOf(columns []*data.Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func find(columns []*data.Column, name string) *data.Column {
	if i := data.Match(name, namesOf(columns)); i >= 0 {
		return columns[i]
	}
	return nil
}

// futureLines picks the line of the future for each sequence and step. If the future lacks the column that names the
// data's sequences, they all have the same one.
func futureLines(ctx context.Context, s *data.Set, future []*data.Column, steps int) ([]int, error) {
	name, _ := s.Origin.Reading["sequence"].(string)
	theirs := find(future, name)
	ofSequence := func(int) string { return "" }
	byKey := map[string][]int{}
	if theirs != nil {
		ours, err := s.Origin.Column(ctx, name)
		if err != nil {
			return nil, err
		}
		ofSequence = func(first int) string { return ours.Text(s.Record(first)) }
	}
	for line := range future[0].Len() {
		key := ""
		if theirs != nil {
			key = theirs.Text(line)
		}
		byKey[key] = append(byKey[key], line)
	}
	var lines []int
	for sequence := range s.Sequences() {
		first, _ := s.Sequence(sequence)
		own := byKey[ofSequence(first)]
		switch {
		case len(own) < steps && theirs != nil:
			return nil, fmt.Errorf("it has %d lines whose %s is %q, but there are %d steps", len(own), name, ofSequence(first), steps)
		case len(own) < steps:
			return nil, fmt.Errorf("it has %d lines, but there are %d steps", len(own), steps)
		}
		lines = append(lines, own[:steps]...)
	}
	return lines, nil
}
