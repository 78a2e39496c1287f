// Package decision owns the rules that turn likelihoods into decisions.
package decision

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
)

// The rules that choose among classes.
var (
	MAP = plugins.Declare("decision", "map", "Picks the class with the greatest posterior. Adds the columns prediction and p_<class>.",
		func(ctx context.Context, run *plugins.Run, a *MAPArguments) (data.TableResult, error) {
			return a.Decide(ctx, run, Rule{Priors: a.Priors})
		})
	ML = plugins.Declare("decision", "ml", "Picks the class with the greatest likelihood, as if all priors were equal. Adds the columns prediction and p_<class>.",
		func(ctx context.Context, run *plugins.Run, a *Arguments) (data.TableResult, error) {
			return a.Decide(ctx, run, Rule{Flat: true})
		})
	MinRisk = plugins.Declare("decision", "min_risk", "Picks the class with the least expected loss. Adds the columns prediction and p_<class>.",
		func(ctx context.Context, run *plugins.Run, a *riskArguments) (data.TableResult, error) {
			return a.Decide(ctx, run, Rule{Priors: a.Priors, Loss: a.Loss})
		})
)

// Arguments are those that every choice among classes takes.
type Arguments struct {
	model.On
	spec.Per
	RejectBelow float64 `baum:"reject_below" range:"0 1" help:"Leaves the prediction null when its posterior is under this."`
}

// MAPArguments add the priors.
type MAPArguments struct {
	Arguments
	Priors map[string]float64 `baum:"priors" help:"A prior for each class, in place of the learnt ones. They are scaled to sum to 1."`
}

type riskArguments struct {
	MAPArguments
	Loss map[string]map[string]float64 `baum:"loss,required" help:"{ truth = { predicted = cost } }. An entry left out is 0 if right and 1 if wrong."`
}

// A Rule is a choice among classes.
type Rule struct {
	Flat   bool // Priors are equal.
	Priors map[string]float64
	Loss   map[string]map[string]float64
}

// Decide applies a rule.
func (a *Arguments) Decide(ctx context.Context, run *plugins.Run, rule Rule) (data.TableResult, error) {
	trained, d, err := a.Prepare(ctx, run.Registry)
	if err != nil {
		return data.TableResult{}, err
	}
	c, err := rule.For(trained)
	if err != nil {
		return data.TableResult{}, err
	}
	perRow := a.PerRow(trained, d)
	table := trained.NewTable(d, !perRow)
	table.Classes, table.Loss = trained.Classes, c.loss
	predictions := table.AddText("prediction", trained.Classes).Integers
	for _, class := range trained.Classes {
		table.Add("p_"+class, data.Number)
	}
	if len(trained.Classes) == 2 {
		table.LogOdds = memory.Allocate[float64](table.Lines())
	}
	var impossible atomic.Int64
	err = trained.Score(ctx, d, perRow, func(chunk *model.Chunk, scores kernel.Matrix) {
		if table.LogOdds != nil {
			chunk.EachLine(func(line, _, at int) {
				table.LogOdds[at] = scores.At(1, line) - scores.At(0, line) + (c.logPriors[1] - c.logPriors[0])
			})
		}
		chosen := c.Choose(scores, kernel.NewMatrix(c.ScratchRows(), scores.Cols))
		lines := make([]int, 0, scores.Cols)
		chunk.EachLine(func(line, _, at int) {
			k := int(chosen[line])
			switch lines, predictions[at] = append(lines, at), int64(k); {
			case math.IsNaN(scores.At(k, line)):
				impossible.Add(1)
				predictions[at] = data.Null
			case scores.At(k, line) < a.RejectBelow:
				predictions[at] = data.Null
			}
		})
		for k, column := range table.Columns[1:] {
			for line, p := range scores.Row(k)[:len(lines)] {
				column.Numbers[lines[line]] = p
			}
		}
	})
	if count := impossible.Load(); count > 0 {
		run.Warnf("%d lines are impossible under every class, so they have no prediction; smoothing avoids that", count)
	}
	return table.Result(), err
}

// A Chooser is a rule applied to one model's classes.
type Chooser struct {
	logPriors []float64
	loss      [][]float64
	gains     kernel.Matrix // −lossᵀ
}

// For checks the rule against a model's classes.
func (r Rule) For(t *model.Trained) (*Chooser, error) {
	if len(t.Classes) == 0 {
		return nil, plugins.Invalid("model", "has no classes to choose among; train it on data with a label, or use decode or score")
	}
	priors, err := r.priors(t)
	if err != nil {
		return nil, err
	}
	c := &Chooser{logPriors: chance.Logs(priors)}
	if r.Loss == nil {
		return c, nil
	}
	if err := known("loss", r.Loss, t.Classes); err != nil {
		return nil, err
	}
	c.gains = kernel.NewMatrix(len(priors), len(priors))
	for i, truth := range t.Classes {
		if err := known("loss."+truth, r.Loss[truth], t.Classes); err != nil {
			return nil, err
		}
		c.loss = append(c.loss, make([]float64, len(priors)))
		for j, predicted := range t.Classes {
			cost, given := r.Loss[truth][predicted]
			if !given && i != j {
				cost = 1
			}
			if math.IsInf(cost, 0) {
				return nil, plugins.Invalid("loss", "must be finite")
			}
			c.loss[i][j] = cost
			c.gains.Set(j, i, -cost)
		}
	}
	return c, nil
}

func (r Rule) priors(t *model.Trained) ([]float64, error) {
	if r.Flat {
		return slices.Repeat([]float64{1}, len(t.Classes)), nil
	}
	if r.Priors == nil {
		return t.Priors, nil
	}
	if err := known("priors", r.Priors, t.Classes); err != nil {
		return nil, err
	}
	priors := make([]float64, len(t.Classes))
	for k, class := range t.Classes {
		p, given := r.Priors[class]
		priors[k] = p
		if !given || p < 0 || math.IsInf(p, 0) {
			return nil, plugins.Invalid("priors", "must give the class %q a prior of 0 or more", class)
		}
	}
	if slices.Max(priors) == 0 {
		return nil, plugins.Invalid("priors", "cannot all be 0")
	}
	return chance.Normalized(priors), nil
}

func known[V any](argument string, given map[string]V, classes []string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(classes, name) {
			return plugins.Invalid(argument, "names %q, which is not a class of the model.%s", name, blame.Suggest(name, classes))
		}
	}
	return nil
}

// ScratchRows is the height of the scratch that Choose needs.
func (c *Chooser) ScratchRows() int { return 3 + len(c.loss) }

// Choose turns classes × lines log-likelihoods into posteriors by Bayes' rule, and returns each line's class. A line
// that is impossible under every class gets NaN.
func (c *Chooser) Choose(scores, scratch kernel.Matrix) []float64 {
	peaks, totals, chosen := scratch.Row(0), scratch.Row(1), scratch.Row(2)
	kernel.MaxPlus(peaks, chosen, scores, c.logPriors, 0)
	kernel.Softmax(scores, c.logPriors, peaks, totals, kernel.LeastCutoff)
	kernel.Divide(scores, scores, kernel.Repeat(totals, scores.Rows))
	if c.loss != nil {
		gains := scratch.RowRange(3, scores.Rows)
		kernel.Product(gains, c.gains, nil, scores)
		kernel.MaxPlus(peaks, chosen, gains, kernel.Zeros(scores.Rows), 0)
	}
	for line, total := range totals {
		if total == 0 {
			scores.ColRange(line, 1).Fill(math.NaN())
		}
	}
	return chosen
}
