// Package decode owns the decode blocks: which hidden state or component each row is in, and which words a sequence holds.
package decode

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// The decode blocks.
var (
	Viterbi   = plugins.Declare("decode", "viterbi", "Finds each sequence's likeliest path of states. Adds the column state.", viterbi)
	Posterior = plugins.Declare("decode", "posterior", "Finds each row's posterior over states, given its whole sequence. Adds the columns state and p_<state>.",
		func(ctx context.Context, run *plugins.Run, a *arguments) (data.TableResult, error) {
			return a.posteriors(ctx, run, false)
		})
	Filter = plugins.Declare("decode", "filter", "Finds each row's posterior over states, given no later row. Adds the columns state and p_<state>.",
		func(ctx context.Context, run *plugins.Run, a *arguments) (data.TableResult, error) {
			return a.posteriors(ctx, run, true)
		})
)

type arguments struct {
	model.On
	Class string `baum:"class" help:"The class whose model decodes, if the model has classes."`
}

type viterbiArguments struct {
	Common arguments `baum:",inline"`
	Per    string    `baum:"per" default:"row" choices:"row segment" help:"segment gives a line for each run of one state, with its start and end: positions in the sequence, from 1, both included; and on sound, start_seconds and end_seconds."`
}

type viterbiResult struct {
	data.TableResult
	LogProbability float64 `baum:"log_probability" help:"The log-probability of the data together with its best paths."`
}

// A decoder is a model ready for its data, and the table that it fills.
type decoder struct {
	estimator.Decoder
	chunks []*model.Chunk
	table  *data.Table
	states []int64
}

func (a *arguments) open(ctx context.Context, run *plugins.Run) (*decoder, error) {
	trained, d, err := a.Prepare(ctx, run.Registry)
	if err == nil {
		trained, err = trained.Class(a.Class)
	}
	if err != nil {
		return nil, err
	}
	m, err := trained.Model()
	if err != nil {
		return nil, err
	}
	able, ok := m.(estimator.Decoder)
	if !ok || len(able.States()) == 0 {
		return nil, plugins.Invalid("model", "is a %s model, which has no states or components to decode", trained.Definition.Type)
	}
	table, names := trained.NewTable(d, false), able.States()
	_, given := a.Model.(*model.Definition)
	table.Unnamed = !given && len(trained.States) == 0 && slices.Equal(names, data.Numerals(len(names)))
	addTokens(table, trained, a.Data)
	return &decoder{able, d.Cut(m.Sequential(), true), table, table.AddText("state", names).Integers}, nil
}

func (d *decoder) decode(ctx context.Context, run *plugins.Run, dst *estimator.Decoding, then func(*model.Chunk)) (float64, error) {
	total := []float64{0}
	err := parallel.Sum(ctx, len(d.chunks), total, func(i int, partial []float64) (err error) {
		if partial[0], err = d.Decode(ctx, d.chunks[i], dst); err == nil {
			then(d.chunks[i])
		}
		return err
	})
	if row := slices.Index(d.states, data.Null); err == nil && row >= 0 {
		run.Warnf("some rows have no state, since they are impossible under the model; the first is %s", d.table.Set.Place(row))
	}
	return total[0], err
}

func viterbi(ctx context.Context, run *plugins.Run, a *viterbiArguments) (viterbiResult, error) {
	d, err := a.Common.open(ctx, run)
	if err != nil {
		return viterbiResult{}, err
	}
	total, err := d.decode(ctx, run, &estimator.Decoding{Path: d.states}, func(*model.Chunk) {})
	if a.Per == "segment" {
		d.segment()
	}
	return viterbiResult{d.table.Result(), total}, err
}

func (a *arguments) posteriors(ctx context.Context, run *plugins.Run, filtered bool) (data.TableResult, error) {
	d, err := a.open(ctx, run)
	if err != nil {
		return data.TableResult{}, err
	}
	for _, step := range d.table.Set.Lineage {
		if filtered && step.LooksAhead {
			return data.TableResult{}, fmt.Errorf("filtering uses no later row, but the model's %s transform does; "+
				`deltas need causal = true, and mfcc smoothing = 0 and no dynamic_range, or use decode "posterior"`, step.Type)
		}
	}
	dst := &estimator.Decoding{Filtered: filtered}
	d.table.Classes = d.States()
	for _, name := range d.table.Classes {
		dst.Posteriors = append(dst.Posteriors, d.table.Add("p_"+name, data.Number).Numbers)
	}
	_, err = d.decode(ctx, run, dst, func(chunk *model.Chunk) {
		chunk.EachLine(func(_, row, _ int) {
			best, most := int64(data.Null), math.Inf(-1)
			for state, posteriors := range dst.Posteriors {
				if posteriors[row] > most {
					best, most = int64(state), posteriors[row]
				}
			}
			d.states[row] = best
		})
	})
	return d.table.Result(), err
}
