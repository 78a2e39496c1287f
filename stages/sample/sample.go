// Package sample owns the sample block: data drawn from a model.
package sample

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/spec"
)

// Declaration is the sample block.
var Declaration = plugins.Declare("sample", "", "Draws a data set from a model. Beside the features it has the columns sequence, class and state, where they apply.", Run)

// Arguments are those of the sample block.
type Arguments struct {
	Model     spec.Usable `baum:"model,required" noun:"trained model" help:"The model to draw from."`
	Rows      int         `baum:"rows" range:"0 2e9" help:"The number of rows; an HMM draws them as one sequence."`
	Sequences int         `baum:"sequences" range:"0 2e9" help:"The number of sequences, in place of rows."`
	Length    int         `baum:"length" range:"0 2e9" help:"The rows in each sequence."`
	Data      *data.Set   `baum:"data" help:"A data set whose features are drawn anew, in place of rows or sequences. The sample has its sequences, and the covariates that the model uses."`
	Class     string      `baum:"class" help:"The one class to draw from. Without it, classes are drawn by their priors."`
	Label     string      `baum:"label" choices:"class state" help:"The column that serves as the label. The default is class, if there is one."`
	Features  []string    `baum:"features" help:"Names for the features of a model that is given its parameters. The default is x, or x1, x2 and so on."`
	plugins.Seeded
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	switch {
	case a.Data != nil && (a.Rows+a.Sequences+a.Length > 0 || a.Features != nil):
		return plugins.Invalid("data", "gives the rows, the sequences and the features' names; leave those out")
	case a.Data != nil:
	case (a.Rows > 0) == (a.Length > 0), a.Sequences > 0 && a.Length == 0:
		return plugins.Invalid("rows", "is needed, or else sequences and length, or data")
	case a.Sequences*a.Length > data.MostRows:
		return plugins.Invalid("length", "times sequences must be at most %d", data.MostRows)
	}
	return data.Distinct(data.NumberFeatures(a.Features...))
}

// A draw is a sample being filled.
type draw struct {
	*Arguments
	trained       *model.Trained
	model         model.Model
	set           data.Set
	rows          int
	covariates    []float64 // the model's, for each row
	states, class *data.Column
}

// Run draws a sample.
func Run(ctx context.Context, run *plugins.Run, a *Arguments) (data.Result, error) {
	const batch = 1 << 13
	d, err := a.open()
	if err != nil {
		return data.Result{}, err
	}
	if a.Data != nil {
		err = d.follow(ctx, run.Registry)
	} else {
		err = d.lay()
	}
	if err != nil {
		return data.Result{}, err
	}
	d.set.Values = memory.Allocate[float64](d.rows * len(d.set.Features))
	d.states, d.class = data.NewText("state", estimator.States(d.model), d.rows), data.NewText("class", d.trained.Classes, d.rows)
	units := d.set
	if units.Starts == nil && (d.model.Sequential() || slices.ContainsFunc(d.trained.Covariates, isLag) || a.Length > 0) {
		units.Starts = []int32{0, int32(d.rows)}
	}
	err = parallel.Ranges(ctx, units.Units(), 1+batch/(d.rows/units.Units()), func(first, end int) error { return d.fill(&units, first, end) })
	if err != nil {
		return data.Result{}, err
	}
	return d.finish(ctx)
}

// lay lays out the rows and the sequences that the arguments ask for.
func (d *draw) lay() error {
	const mostValues = 1 << 33
	d.rows = d.Rows + max(1, d.Sequences)*d.Length
	if values := d.rows * (len(d.set.Features) + len(d.trained.Covariates)); values > mostValues {
		return fmt.Errorf("the sample would have %d values, and the limit is %d", values, mostValues)
	}
	for row := 0; d.Sequences > 0 && row <= d.rows; row += d.Length {
		d.set.Starts = append(d.set.Starts, int32(row))
	}
	return d.withoutData()
}

func (a *Arguments) open() (d *draw, err error) {
	named := a.Data
	if a.Features != nil {
		named = &data.Set{Features: data.NumberFeatures(a.Features...)}
	}
	d = &draw{Arguments: a}
	if d.trained, err = a.Model.For(named); err == nil && (a.Class != "" || len(d.trained.Members) < len(d.trained.Classes)) {
		d.trained, err = d.trained.Class(a.Class)
	}
	if err != nil {
		return nil, err
	}
	d.set = data.Set{Features: slices.Clone(d.trained.Features), Lineage: d.trained.Lineage}
	for i := range d.set.Features {
		d.set.Features[i].Open = false
	}
	d.model, err = d.trained.Model()
	return d, err
}

// fill draws some units, each of one class.
func (d *draw) fill(units *data.Set, firstUnit, endUnit int) error {
	random := chance.NewRandom(d.Seed, firstUnit)
	for unit := firstUnit; unit < endUnit; unit++ {
		k := 0
		if len(d.trained.Classes) > 0 {
			k = chance.Pick(d.trained.Priors, random)
		}
		first, end := units.Unit(unit)
		if err := d.fillUnit(k, random, first, end); err != nil {
			return err
		}
	}
	return nil
}

func (d *draw) fillUnit(k int, random *rand.Rand, first, end int) error {
	for row := first; row < end; row++ {
		d.class.Integers[row] = int64(k)
	}
	width, count := len(d.set.Features), len(d.trained.Covariates)
	values, covariates := d.set.Values[first*width:end*width], d.covariates[first*count:]
	if d.Data == nil && count > 0 {
		if err := d.warmUp(k, random, covariates[:count]); err != nil {
			return err
		}
	}
	err := estimator.DrawGiven(d.model, k, random, d.trained.Feed(covariates, values), values, d.states.Integers[first:end])
	if err != nil || count == 0 {
		return err
	}
	return checkBounded(values)
}

func (d *draw) finish(ctx context.Context) (data.Result, error) {
	columns, err := d.keepCovariates(ctx)
	if err != nil {
		return data.Result{}, err
	}
	if d.set.Starts != nil {
		sequence := data.NewColumn("sequence", data.Type{Kind: data.Integer}, d.rows)
		for i := range d.set.Sequences() {
			for row, end := d.set.Sequence(i); row < end; row++ {
				sequence.Integers[row] = int64(i + 1)
			}
		}
		columns = append(columns, sequence)
	}
	var label *data.Column
	for _, c := range []*data.Column{d.class, d.states} {
		if len(c.Symbols) > 0 {
			columns = append(columns, c)
			if c.Name == d.Label || d.Label == "" && c == d.class {
				label = c
			}
		}
	}
	origin := data.NewOrigin(d.rows, columns...)
	if label != nil {
		origin.SetLabel(label)
	} else if d.Label != "" {
		return data.Result{}, plugins.Invalid("label", "cannot be %q, since the model has none", d.Label)
	}
	return origin.Adopt(d.set).Result(), nil
}
