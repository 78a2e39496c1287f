package gaussian

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// parameters is the form that users give and see.
type parameters struct {
	Mean       []float64 `baum:"mean"`
	Covariance any       `baum:"covariance"`
	Guard      *guard    `baum:"_guard"`
}

func (b *bank) Parameters(k int) map[string]any {
	m := b.members[k]
	all := map[string]any{"mean": slices.Clone(m.mean), "covariance": b.form.show(m.spread.values)}
	if m.spread.guard.Raises > 0 {
		all["_guard"] = trees.Of(m.spread.guard)
	}
	return all
}

func (b *bank) SetParameters(k int, tree map[string]any) error {
	var p parameters
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	b.version++
	if p.Mean != nil {
		if len(p.Mean) != b.width || slices.ContainsFunc(p.Mean, func(v float64) bool { return math.Abs(v) > 1e100 }) {
			return plugins.Invalid("mean", "must be %d finite numbers, one for each feature; it has %d", b.width, len(p.Mean))
		}
		b.members[k].mean = p.Mean
		b.prepare(k)
	}
	if p.Covariance == nil {
		return nil
	}
	values, err := b.form.read(p.Covariance)
	if err != nil {
		return blame.Under("covariance", err)
	}
	s := newSpread(values, b.width, b.full)
	if s == nil {
		return plugins.Invalid("covariance", "must be positive definite: every variance above 0, and no feature a sum of others")
	}
	if p.Guard != nil && (p.Guard.Floor == nil || len(p.Guard.Floor) == b.width) {
		s.guard = *p.Guard
	}
	b.setSpread(k, s)
	return nil
}
