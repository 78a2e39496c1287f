// Package residuals owns the residuals block: how surprising each value was, on the scale of a standard normal.
package residuals

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Declaration is the residuals block.
var Declaration = plugins.Declare("residuals", "", "Adds z_<feature>: Φ⁻¹ of P(X ≤ x given the earlier rows) or, for counts, of the middle of the step. "+
	"Under the right model these are standard normal.", run)

type arguments struct {
	model.On
	Class string `baum:"class" help:"The class whose model to use, if the model has classes."`
}

func run(ctx context.Context, run *plugins.Run, a *arguments) (data.TableResult, error) {
	trained, d, err := a.Prepare(ctx, run.Registry)
	if err == nil {
		trained, err = trained.Class(a.Class)
	}
	if err != nil {
		return data.TableResult{}, err
	}
	m, err := trained.Model()
	if err != nil {
		return data.TableResult{}, err
	}
	table, scores := trained.NewTable(d, false), make([][]float64, len(d.Features))
	for feature, f := range d.Features {
		if ordered(f) {
			scores[feature] = table.Add("z_"+f.Name, data.Number).Numbers
		}
	}
	if table.Columns == nil {
		return data.TableResult{}, plugins.Invalid("model", "is of symbols, which have no order and so no residuals; score gives each row's log-likelihood")
	}
	chunks := d.Cut(m.Sequential(), true)
	err = parallel.Each(ctx, len(chunks), func(i int) error { return fill(ctx, m, chunks[i], scores) })
	return table.Result(), err
}

// ordered reports whether a feature holds numbers, or symbols that are rising numbers.
func ordered(f data.Feature) bool {
	var values []float64
	for i, symbol := range f.Symbols {
		value, err := strconv.ParseFloat(symbol, 64)
		if err != nil {
			return f.Open && i > 0 && i == len(f.Symbols)-1 && slices.IsSorted(values)
		}
		values = append(values, value)
	}
	return slices.IsSorted(values)
}

func fill(ctx context.Context, m model.Model, chunk *model.Chunk, scores [][]float64) error {
	follower, err := filtering.Follow(m)
	if err != nil {
		return err
	}
	for _, span := range chunk.Spans {
		follower.Reset()
		for row := span.First; row < span.End && ctx.Err() == nil; row++ {
			at := describe.At{Data: chunk.Data, Row: row}
			chances := follower.Step(at)
			for feature, x := range chunk.Row(row) {
				if scores[feature] == nil {
					continue
				}
				l, err := follower.Law(feature, at, chances)
				if err != nil {
					return err
				}
				scores[feature][row] = math.NaN()
				if !math.IsNaN(x) && !slices.ContainsFunc(chances, math.IsNaN) {
					scores[feature][row] = law.Score(l, x)
				}
			}
		}
	}
	return ctx.Err()
}
