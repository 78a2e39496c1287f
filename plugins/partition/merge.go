package partition

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Parts builds a model whose members are each the density of one state.
type Parts func(members int) (model.Model, error)

// A merger joins the two states that lose least by it, again and again.
type merger struct {
	*Path
	groups []model.Group // by state; empty once it has been merged away
	pairs  []pair
	trio   model.Model // two states, and their union
	random *rand.Rand
}

// A pair is two states that lie near each other, and the log-likelihood that merging them would lose.
type pair struct {
	a, b int
	loss float64 // NaN until it is needed
}

// Merge merges states until there are count, by the densities that their rows give them.
func (p *Path) Merge(ctx context.Context, count int, parts Parts, random *rand.Rand) (err error) {
	m := &merger{Path: p, groups: p.groups(), random: random}
	if m.trio, err = parts(3); err != nil {
		return err
	}
	if err := m.findPairs(ctx, parts); err != nil {
		return err
	}
	left := 0
	for _, g := range m.groups {
		left += min(1, len(g.Rows))
	}
	for ; left > count && len(m.pairs) > 0; left-- {
		for i, near := range m.pairs {
			if math.IsNaN(near.loss) {
				if m.pairs[i].loss, err = m.loss(ctx, near.a, near.b); err != nil {
					return err
				}
			}
		}
		m.join(slices.MinFunc(m.pairs, func(a, b pair) int { return cmp.Compare(a.loss, b.loss) }))
	}
	to, next := make([]int, p.Count), 0
	for state, g := range m.groups {
		to[state] = min(next, count-1)
		next += min(1, len(g.Rows))
	}
	p.renumber(count, func(state int) int { return to[state] })
	return nil
}

// findPairs pairs each state with the others that explain a few of its rows best.
func (m *merger) findPairs(ctx context.Context, parts Parts) error {
	const fitted, partners = 512, 3
	scored := max(16, 2048/m.Count)
	all, err := parts(m.Count)
	if err != nil {
		return err
	}
	thinned, rows := make([]model.Group, m.Count), []int{}
	for state, g := range m.groups {
		thinned[state] = model.Group{Data: g.Data, Rows: Thin(g.Rows, fitted)}
		rows = append(rows, Thin(g.Rows, scored)...)
	}
	scores, err := m.fit(ctx, all, thinned, rows)
	if err != nil {
		return err
	}
	at := 0
	for a, g := range m.groups {
		own, fits, others := min(scored, len(g.Rows)), make([]float64, m.Count), []int{}
		for b, other := range m.groups {
			if b != a && own > 0 && len(other.Rows) > 0 {
				others = append(others, b)
				fits[b] = kernel.Sum(scores.Row(b)[at:][:own])/float64(own) + math.Log(float64(len(other.Rows)))
			}
		}
		slices.SortStableFunc(others, func(x, y int) int { return cmp.Compare(fits[y], fits[x]) })
		for _, b := range others[:min(partners, len(others))] {
			m.addPair(a, b)
		}
		at += own
	}
	return nil
}

func (m *merger) addPair(a, b int) {
	a, b = min(a, b), max(a, b)
	if a != b && !slices.ContainsFunc(m.pairs, func(p pair) bool { return p.a == a && p.b == b }) {
		m.pairs = append(m.pairs, pair{a, b, math.NaN()})
	}
}

// join gives b's rows and partners to a.
func (m *merger) join(joined pair) {
	for _, row := range m.groups[joined.b].Rows {
		m.States[row] = joined.a
	}
	m.groups[joined.a].Rows, m.groups[joined.b].Rows = m.union(joined.a, joined.b), nil
	old := m.pairs
	m.pairs = nil
	for _, p := range old {
		switch {
		case p.a == joined.a || p.a == joined.b:
			if p.b != joined.b {
				m.addPair(joined.a, p.b)
			}
		case p.b == joined.a || p.b == joined.b:
			m.addPair(p.a, joined.a)
		default:
			m.pairs = append(m.pairs, p)
		}
	}
}

// union lists two states' rows in order.
func (m *merger) union(a, b int) []int {
	x, y := m.groups[a].Rows, m.groups[b].Rows
	rows := make([]int, 0, len(x)+len(y))
	for len(x) > 0 && len(y) > 0 {
		if y[0] < x[0] {
			x, y = y, x
		}
		rows = append(rows, x[0])
		x = x[1:]
	}
	return append(append(rows, x...), y...)
}
