package transform

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Standardize is transform "standardize".
var Standardize = declareStandardize()

type standardizeArguments struct {
	data.Input
	Within string `baum:"within" help:"A column, such as the speaker, or \"sequence\". Each group is then standardized by its own rows, in new data too. A sequence whose cell is empty is a group of its own."`
}

// ReadsCarried implements [plugins.CarriedReader].
func (a *standardizeArguments) ReadsCarried() bool { return a.Within != "" }

func declareStandardize() *plugins.Declaration {
	d := data.DeclareTransform("standardize", "Gives each feature mean 0 and variance 1.",
		func(ctx context.Context, a *standardizeArguments) (data.Transform, data.Traits, error) {
			if a.Within != "" {
				return groupwise{a.Within}, data.Traits{LooksAhead: true, Carried: true}, nil
			}
			t, err := learnStandard(ctx, a.Data)
			return t, learnt, err
		})
	d.Restore = func(tree any) (any, error) {
		if object, _ := tree.(map[string]any); object["within"] != nil {
			return restore[groupwise](tree)
		}
		return restore[standard](tree)
	}
	return d
}

func restore[T data.Transform](tree any) (any, error) {
	var t T
	err := trees.Bind(tree, &t)
	return t, err
}

type standard struct {
	Mean      []float64 `baum:"mean,required"`
	Deviation []float64 `baum:"deviation,required"`
}

// newStandard leaves the scale of a constant feature as it is.
func newStandard(mean, variance []float64) standard {
	t := standard{mean, make([]float64, len(mean))}
	for d, v := range variance {
		t.Deviation[d] = cmp.Or(math.Sqrt(v), 1)
	}
	return t
}

func learnStandard(ctx context.Context, s *data.Set) (standard, error) {
	space, err := survey.Measure(ctx, s)
	if err != nil {
		return standard{}, err
	}
	return newStandard(space.Mean, space.Variance), nil
}

func (t standard) fits(s *data.Set) bool {
	return len(t.Mean) == len(s.Features) && len(t.Deviation) == len(t.Mean) && slices.Min(t.Deviation) > 0
}

// AppendRow implements [data.RowTransform].
func (t standard) AppendRow(dst, row []float64) []float64 {
	for d, v := range row {
		dst = append(dst, (v-t.Mean[d])/t.Deviation[d])
	}
	return dst
}

// Apply implements [data.Transform].
func (t standard) Apply(ctx context.Context, s *data.Set) (*data.Set, error) {
	if !t.fits(s) {
		return nil, errMisfit
	}
	next := s.Recast(s.Features)
	return next, parallel.Ranges(ctx, s.Rows(), 1<<12, func(first, end int) error {
		for row := first; row < end; row++ {
			t.AppendRow(next.Row(row)[:0], s.Row(row))
		}
		return nil
	})
}

// groupwise standardizes each group by its own rows, so it has nothing to learn.
type groupwise struct {
	Within string `baum:"within,required"`
}

// Apply implements [data.Transform].
func (t groupwise) Apply(ctx context.Context, s *data.Set) (*data.Set, error) {
	groups, err := t.groups(ctx, s)
	if err != nil {
		return nil, err
	}
	next, unknown := s.Recast(s.Features), survey.NewSpace(s.Features)
	return next, parallel.Each(ctx, len(groups), func(i int) error {
		own := newStandard(unknown.Moments(s, groups[i]))
		for _, row := range groups[i] {
			own.AppendRow(next.Row(row)[:0], s.Row(row))
		}
		return nil
	})
}

// groups lists the rows of each group.
func (t groupwise) groups(ctx context.Context, s *data.Set) ([][]int, error) {
	cell, count := func(int) int { return -1 }, 0
	if t.Within != "sequence" || s.Starts == nil {
		c, err := s.Origin.Column(ctx, t.Within)
		if err != nil {
			return nil, fmt.Errorf("each %s is standardized by its own rows, but %w", t.Within, err)
		}
		codes, firsts := c.Groups()
		cell = func(row int) int { return int(codes[s.Record(row)]) }
		count = len(firsts)
	}
	groups := make([][]int, count+s.Sequences())
	for row := range s.Rows() {
		group := cell(row)
		if group < 0 && s.Starts == nil {
			return nil, fmt.Errorf("%s has no value in the column %q, within which it is to be standardized", s.Place(row), t.Within)
		}
		if group < 0 {
			group = count + s.SequenceOf(row)
		}
		groups[group] = append(groups[group], row)
	}
	return slices.DeleteFunc(groups, func(rows []int) bool { return rows == nil }), nil
}
