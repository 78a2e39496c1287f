// Package split owns how data is divided for training and testing, without cutting a sequence or a group.
package split

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// The split blocks.
var (
	Holdout = plugins.Declare("split", "holdout", "Sets some data aside for testing: a fraction, stratified by label, or the rows that a rule picks.", holdout)
	KFold   = plugins.Declare("split", "kfold", "Divides data into folds for cross-validation, stratified by label.", kfold)
)

type common struct {
	data.Input
	Group   string `baum:"group" help:"A column whose rows stay together, such as a speaker."`
	Shuffle bool   `baum:"shuffle" default:"true" help:"false keeps time order: a holdout tests on the tail, and each fold trains only on earlier rows."`
	plugins.Seeded
}

// ReadsCarried implements [plugins.CarriedReader].
func (c *common) ReadsCarried() bool { return c.Group != "" }

type holdoutArguments struct {
	Common   common     `baum:",inline"`
	Fraction *float64   `baum:"fraction" range:"0 1" help:"The share to test on: of the groups, or else of the sequences, or else of the rows."`
	Test     trees.Rule `baum:"test" help:"Picks the rows to test on, such as row.index < 5. row has the columns, and row.number counts from 1."`
}

// Validate implements [plugins.Validator].
func (a *holdoutArguments) Validate() error {
	if (a.Fraction == nil) == (a.Test == nil) {
		return plugins.Invalid("fraction", "or test is needed, and not both")
	}
	return nil
}

// ReadsCarried implements [plugins.CarriedReader].
func (a *holdoutArguments) ReadsCarried() bool { return a.Test != nil || a.Common.ReadsCarried() }

type kfoldArguments struct {
	common
	Folds int `baum:"folds" default:"5" range:"2 10000" help:"The number of folds."`
}

type sides struct {
	Train data.Result `baum:"train" help:"The data set to train on."`
	Test  data.Result `baum:"test" help:"The data set to test on."`
}

type folds struct {
	Folds []sides `baum:"folds" help:"A list of folds, each with train and test."`
}

// A deal gives each unit the place of its group in an order. Neighbours in a shuffled order have the same label, so
// taking them at even intervals stratifies.
type deal struct {
	*common
	places []int32 // by unit
	groups int
}

func (c *common) deal(ctx context.Context) (*deal, error) {
	s := c.Data
	if i := slices.IndexFunc(s.Lineage, func(step *data.Step) bool { return step.Learnt }); i >= 0 {
		return nil, fmt.Errorf("a %s transform has already learnt from all this data, so the test rows would leak into training; "+
			"split first, and transform only the training side: the model applies the transform to the test side", s.Lineage[i].Type)
	}
	d := &deal{common: c, places: memory.Allocate[int32](s.Units()), groups: s.Units()}
	for unit := range d.places {
		d.places[unit] = int32(unit)
	}
	if c.Group == "" {
		return d, nil
	}
	s, _ = s.Heads()
	column, err := s.Column(ctx, c.Group)
	if err != nil {
		return nil, plugins.Invalid("group", "is not usable: %v", err)
	}
	groups, firsts := column.Groups()
	if row := slices.Index(groups, -1); row >= 0 {
		return nil, fmt.Errorf("%s has no value in the group column %q", s.Place(row), c.Group)
	}
	if row := data.Varies(s, func(row int) int32 { return groups[row] }); row >= 0 {
		return nil, fmt.Errorf("%s: the group %q changes within a sequence, and a split never cuts one", s.Place(row), c.Group)
	}
	for unit := range d.places {
		first, _ := s.Unit(unit)
		d.places[unit] = groups[first]
	}
	d.groups = len(firsts)
	return d, nil
}

func (d *deal) shuffle() {
	const unseen, mixed = -3, -2
	strata, order := slices.Repeat([]int32{unseen}, d.groups), make([]int32, d.groups)
	heads, _ := d.Data.Heads()
	for unit, group := range d.places {
		for row, end := heads.Unit(unit); row < end; row++ {
			label := int32(heads.Label(row))
			if strata[group] == unseen {
				strata[group], order[group] = label, group
			} else if strata[group] != label {
				strata[group] = mixed
			}
		}
	}
	chance.NewRandom(d.Seed).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	next := make([]int32, len(d.Data.Origin.Classes)-mixed+1) // the next free place in each stratum
	for _, stratum := range strata {
		next[stratum-mixed+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	for _, group := range order {
		stratum := strata[group] - mixed
		strata[group] = next[stratum]
		next[stratum]++
	}
	for unit, group := range d.places {
		d.places[unit] = strata[group]
	}
}

const (
	dropped = iota - 1
	trainSide
	testSide
)

func (d *deal) divide(random bool, side func(unit int) int) (sides, error) {
	parts := d.Data.DivideUnits(2, side)
	if parts[trainSide].Rows() == 0 || parts[testSide].Rows() == 0 {
		return sides{}, fmt.Errorf("the split leaves %d rows to train on and %d to test on, from %d groups, sequences or rows that cannot be cut",
			parts[trainSide].Rows(), parts[testSide].Rows(), d.groups)
	}
	for _, part := range parts {
		part.Scrambled = part.Scrambled || random && part.Starts == nil
	}
	return sides{parts[trainSide].Result(), parts[testSide].Result()}, nil
}

func sideOf(tests bool) int {
	if tests {
		return testSide
	}
	return trainSide
}

func holdout(ctx context.Context, _ *plugins.Run, a *holdoutArguments) (sides, error) {
	d, err := a.Common.deal(ctx)
	if err != nil {
		return sides{}, err
	}
	if a.Test != nil {
		return d.byRule(ctx, a.Test)
	}
	tested := func(groups int32) float64 { return math.Round(float64(groups) * *a.Fraction) }
	if !d.Shuffle {
		firstTested := int32(d.groups) - int32(tested(int32(d.groups)))
		return d.divide(false, func(unit int) int { return sideOf(d.places[unit] >= firstTested) })
	}
	d.shuffle()
	return d.divide(true, func(unit int) int { return sideOf(tested(d.places[unit]+1) > tested(d.places[unit])) })
}

func (d *deal) byRule(ctx context.Context, rule trees.Rule) (sides, error) {
	tests, err := d.Data.Holds(ctx, rule)
	if err != nil {
		return sides{}, plugins.Invalid("test", "cannot be applied: %v", err)
	}
	found := make([]int8, d.groups)
	for unit, group := range d.places {
		first, end := d.Data.Unit(unit)
		side := int8(1 + sideOf(tests[first]))
		if found[group] = cmp.Or(found[group], side); found[group] != side || slices.Contains(tests[first:end], !tests[first]) {
			return sides{}, errors.New(d.Data.Place(first) + ": the test rule cuts a sequence or a group in two; base it on a column that they keep constant")
		}
	}
	return d.divide(false, func(unit int) int { return int(found[d.places[unit]]) - 1 })
}

func kfold(ctx context.Context, _ *plugins.Run, a *kfoldArguments) (folds, error) {
	d, err := a.deal(ctx)
	if err != nil {
		return folds{}, err
	}
	if a.Shuffle {
		d.shuffle()
	}
	all := make([]sides, a.Folds)
	for fold := range all {
		all[fold], err = d.divide(a.Shuffle, func(unit int) int {
			place := int(d.places[unit])
			if a.Shuffle {
				return sideOf(place%a.Folds == fold)
			}
			stretch := place * (a.Folds + 1) / d.groups // The first is never tested on.
			if stretch > fold+1 {
				return dropped
			}
			return sideOf(stretch == fold+1)
		})
		if err != nil {
			return folds{}, fmt.Errorf("fold %d of %d: %w", fold+1, a.Folds, err)
		}
	}
	return folds{all}, nil
}
