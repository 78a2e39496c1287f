package figure

import (
	"context"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// An emitter is one density of a model: a state's or a component's, or else a whole member's.
type emitter struct {
	member, state int
	bank          estimator.Estimator
	index         int // in the bank
}

func (e emitter) law(feature int, at describe.At) (law.Law, error) {
	return describe.Law(e.bank, e.index, feature, at)
}

func (f *fit) emitters(member int) []emitter {
	stateful, ok := estimator.Unwrap(f.model).(describe.Emitter)
	if !ok {
		return []emitter{{member, 0, f.model, member}}
	}
	all := make([]emitter, len(stateful.States()))
	for state := range all {
		bank, index := stateful.Emission(member, state)
		all[state] = emitter{member, state, bank, index}
	}
	return all
}

func (f *fit) allEmitters() (all []emitter) {
	for k := range f.Members {
		all = append(all, f.emitters(k)...)
	}
	return all
}

// lawful reports whether the model gives a feature's distribution.
func (f *fit) lawful(feature int) bool {
	if _, ok := f.model.(estimator.Discriminant); ok || f.data.Rows() == 0 {
		return false
	}
	_, err := f.emitters(0)[0].law(feature, describe.At{Data: f.data})
	return err == nil
}

// groups names what has a colour of its own: the classes, or else the states.
func (f *fit) groups() []string {
	if len(f.Classes) > 0 {
		return f.Classes
	}
	return estimator.States(f.model)
}

func (f *fit) groupOf(e emitter) int {
	if len(f.Classes) > 0 {
		return e.member
	}
	return e.state
}

// A share is an emitter's part of the data, or of one row where it depends on covariates.
type share struct {
	emitter
	at     describe.At
	weight float64
}

// shares sum to 1. It gives nil where they cannot be had.
func (f *fit) shares(ctx context.Context) (all []share, err error) {
	const mostRows, mostCells = 300, 3e7
	parts := []*data.Set{f.data.Set}
	if len(f.Classes) > 0 {
		parts = f.data.Divide(len(f.Classes), f.classOf)
	}
	total := 0.0
	for k, part := range parts {
		d, emitters := &model.Data{Set: part}, f.emitters(k)
		if f.model.Sequential() && d.Rows()*len(emitters) > mostCells {
			return nil, nil
		}
		chance, err := f.chances(ctx, k, d)
		if chance == nil {
			return nil, err
		}
		rows, mass := survey.SampleRows(d.Rows(), max(20, mostRows/len(parts)), 0), d.TotalWeight()
		if len(d.Covariates) == 0 {
			rows = rows[:min(1, len(rows))]
		}
		sampled := 0.0
		for _, row := range rows {
			sampled += d.Weight(row)
		}
		for _, row := range rows {
			for _, e := range emitters {
				s := share{e, describe.At{Data: d, Row: row}, mass * chance(e.state, row)}
				if len(rows) > 1 {
					s.weight *= d.Weight(row) / sampled
				}
				if s.weight > 0 {
					all = append(all, s)
					total += s.weight
				}
			}
		}
	}
	for i := range all {
		all[i].weight /= total
	}
	return all, nil
}

func (f *fit) classOf(row int) int {
	if label := f.data.Label(row); label >= 0 {
		return slices.Index(f.Classes, f.data.Origin.Classes[label])
	}
	return -1
}

// chances gives a mixture's weights at a row, or the share of time that a chain spends in each state. With covariates,
// that share is the row's own posterior.
func (f *fit) chances(ctx context.Context, member int, d *model.Data) (func(state, row int) float64, error) {
	count := len(f.emitters(member))
	if count == 1 || d.Rows() == 0 {
		return func(int, int) float64 { return 1 }, nil
	}
	if !f.model.Sequential() {
		return func(state, row int) float64 { return weightsOf(f.model, member, describe.At{Data: d, Row: row})[state] }, nil
	}
	posteriors, err := f.posteriors(ctx, member, d)
	if posteriors == nil {
		return nil, err
	}
	if len(d.Covariates) > 0 {
		return func(state, row int) float64 { return posteriors[state][row] }, nil
	}
	means, mass := make([]float64, count), d.TotalWeight()
	for state, own := range posteriors {
		for row, p := range own {
			if p > 0 {
				means[state] += d.Weight(row) * p / mass
			}
		}
	}
	return func(state, _ int) float64 { return means[state] }, nil
}

// weightsOf gives a mixture's weights at a row, or nil for any other model.
func weightsOf(m model.Model, member int, at describe.At) []float64 {
	l, _ := describe.Law(m, member, 0, at)
	if mixture, ok := l.(law.Mixture); ok && len(mixture.Weights) == len(estimator.States(m)) {
		return mixture.Weights
	}
	return nil
}

// posteriors gives each state's chance at each row, or nil for a model that has none.
func (f *fit) posteriors(ctx context.Context, member int, d *model.Data) ([][]float64, error) {
	m := f.model
	if len(f.Classes) > 0 {
		one, err := f.Class(f.Classes[member])
		if err == nil {
			m, err = one.Model()
		}
		if err != nil {
			return nil, err
		}
	}
	decoder, ok := m.(estimator.Decoder)
	if !ok {
		return nil, nil
	}
	dst := &estimator.Decoding{}
	for range decoder.States() {
		dst.Posteriors = append(dst.Posteriors, make([]float64, d.Rows()))
	}
	chunks := d.Cut(true, true)
	return dst.Posteriors, parallel.Each(ctx, len(chunks), func(i int) error {
		_, err := decoder.Decode(ctx, chunks[i], dst)
		return err
	})
}
