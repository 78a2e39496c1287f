// Package sample owns the sample block: data drawn from a model.
package sample

import (
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Declaration is the sample block.
var Declaration = plugins.Declare("sample", "", "Draws a data set from a model. Beside the features it has the columns sequence, class and state, where they apply.", Run)

// Arguments are those of the sample block.
type Arguments struct {
	Model     model.Usable `baum:"model,required" noun:"trained model" help:"The model to draw from."`
	Rows      int          `baum:"rows" range:"0 2e9" help:"The number of rows; an HMM draws them as one sequence."`
	Sequences int          `baum:"sequences" range:"0 2e9" help:"The number of sequences, in place of rows."`
	Length    int          `baum:"length" range:"0 2e9" help:"The rows in each sequence."`
	Class     string       `baum:"class" help:"The one class to draw from. Without it, classes are drawn by their priors."`
	Label     string       `baum:"label" choices:"class state" help:"The column that serves as the label. The default is class, if there is one."`
	Features  []string     `baum:"features" help:"Names for the features of a model that is given its parameters. The default is x, or x1, x2 and so on."`
	plugins.Seeded
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	switch {
	case (a.Rows > 0) == (a.Length > 0), a.Sequences > 0 && a.Length == 0:
		return plugins.Invalid("rows", "is needed, or else sequences and length")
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
	length        int // of what is drawn from one class at a time
	states, class *data.Column
}

// Run draws a sample.
func Run(ctx context.Context, _ *plugins.Run, a *Arguments) (data.Result, error) {
	const mostValues, batch = 1 << 33, 1 << 13
	d, err := a.open()
	if err != nil {
		return data.Result{}, err
	}
	rows := a.Rows + max(1, a.Sequences)*a.Length
	if rows*len(d.set.Features) > mostValues {
		return data.Result{}, fmt.Errorf("the sample would have %d values, and the limit is %d", rows*len(d.set.Features), mostValues)
	}
	d.length = max(1, a.Length)
	if a.Length == 0 && d.model.Sequential() {
		d.length = rows
	}
	d.set.Values = memory.Allocate[float64](rows * len(d.set.Features))
	d.states, d.class = data.NewText("state", model.States(d.model), rows), data.NewText("class", d.trained.Classes, rows)
	if err := parallel.Ranges(ctx, rows/d.length, 1+batch/d.length, d.fill); err != nil {
		return data.Result{}, err
	}
	return d.finish(rows)
}

func (a *Arguments) open() (d *draw, err error) {
	var named *data.Set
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

func (d *draw) fill(first, end int) error {
	random, width := chance.NewRandom(d.Seed, first), len(d.set.Features)
	for row := first * d.length; row < end*d.length; row += d.length {
		k := 0
		if len(d.trained.Classes) > 0 {
			k = chance.Pick(d.trained.Priors, random)
		}
		for i := range d.length {
			d.class.Integers[row+i] = int64(k)
		}
		if err := model.Draw(d.model, k, random, d.set.Values[row*width:][:d.length*width], d.states.Integers[row:][:d.length]); err != nil {
			return err
		}
	}
	return nil
}

func (d *draw) finish(rows int) (data.Result, error) {
	var columns []*data.Column
	if d.Sequences > 0 {
		sequence := data.NewColumn("sequence", data.Type{Kind: data.Integer}, rows)
		for row := range sequence.Integers {
			sequence.Integers[row] = int64(row/d.length + 1)
			if row%d.length == 0 {
				d.set.Starts = append(d.set.Starts, int32(row))
			}
		}
		columns, d.set.Starts = append(columns, sequence), append(d.set.Starts, int32(rows))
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
	origin := data.NewOrigin(rows, columns...)
	if label != nil {
		origin.SetLabel(label)
	} else if d.Label != "" {
		return data.Result{}, plugins.Invalid("label", "cannot be %q, since the model has none", d.Label)
	}
	return origin.Adopt(d.set).Result(), nil
}
