package model

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

// The ways to divide rows among components or states.
const (
	KMeans  = "kmeans"
	Random  = "random"
	Uniform = "uniform" // equal stretches of each sequence
	Split   = "split"   // clusters halved until there are enough
	// Flat gives every part all the rows. It is for parts whose places the user gives.
	Flat = "flat"
)

// A Start says how to initialize.
type Start struct {
	Method string // empty for the model's default
	Random *rand.Rand
	Given  map[string]any // parameters that will replace the ones found
}

// A Group is some rows of a bounded sample.
type Group struct {
	*Data
	Rows      []int
	Arbitrary bool // Nothing about the rows put them together.
}

// Sample picks the rows that initialization sees.
func (d *Data) Sample(seed uint64) Group {
	rows := SampleRows(d.Rows(), min(1<<15, max(1<<12, 1<<22/len(d.Features))), seed)
	return Group{Data: &Data{d.Excerpt(rows), d.StateOf}, Rows: rows}
}

// Weights lists the rows' weights.
func (g Group) Weights() []float64 {
	weights := make([]float64, len(g.Rows))
	for i, row := range g.Rows {
		weights[i] = g.Weight(row)
	}
	return weights
}

// Total sums the rows' weights.
func (g Group) Total() float64 { return kernel.Sum(g.Weights()) }

// Moments returns each feature's mean and variance. For a feature with no value in the group, both are those of the space.
func (g Group) Moments(space *Space) (mean, variance []float64) {
	mean, variance = slices.Clone(space.Mean), slices.Clone(space.Variance)
	for d, m := range momentsOf(g.Set, len(g.Rows), func(i int) int { return g.Rows[i] }) {
		if m.weight > 0 {
			mean[d], variance[d] = m.mean, m.squares/m.weight
		}
	}
	return mean, variance
}

// Range copies some consecutive features of the group's rows into a group of their own.
func (g Group) Range(first, end int) Group {
	if len(g.Rows) == 0 {
		return Group{}
	}
	origin := &data.Origin{Weights: g.Weights()}
	part := Group{&Data{Set: &data.Set{Features: g.Features[first:end], Gaps: g.Gaps, Origin: origin}}, make([]int, len(g.Rows)), g.Arbitrary}
	for i, row := range g.Rows {
		part.Rows[i], part.Values = i, append(part.Values, g.Row(row)[first:end]...)
	}
	return part
}

// Partition divides a group into parts, none of them empty. Rows of a known state go to that state's part, and
// the others only fill parts that no label names.
func (g Group) Partition(ctx context.Context, count int, method string, random *rand.Rand) ([]Group, error) {
	parts, hidden := slices.Repeat([]Group{{Data: &Data{Set: g.Set}}}, count), Group{Data: g.Data}
	for _, row := range g.Rows {
		if state := g.State(row); state >= 0 {
			parts[state].Rows = append(parts[state].Rows, row)
		} else {
			hidden.Rows = append(hidden.Rows, row)
		}
	}
	var open []int
	for k, part := range parts {
		if len(part.Rows) == 0 {
			open, parts[k].Arbitrary = append(open, k), count > 1 && method != Uniform && method != Flat && !g.hasNumbers()
		}
	}
	if method != Flat && len(open) > 0 && len(hidden.Rows) > 0 {
		hidden = hidden.gathered()
		assigned, err := hidden.assign(ctx, len(open), method, random)
		if err != nil {
			return nil, err
		}
		for i, k := range assigned {
			parts[open[k]].Rows = append(parts[open[k]].Rows, hidden.Rows[i])
		}
	}
	for k := range parts {
		if len(parts[k].Rows) == 0 {
			parts[k].Rows = g.Rows
		}
	}
	return parts, nil
}

// gathered puts equal rows side by side, so that a draw from copies of a sequence is the draw from one with a weight.
func (g Group) gathered() Group {
	if g.Starts != nil && g.hasNumbers() {
		g.Rows = slices.Clone(g.Rows)
		slices.SortFunc(g.Rows, func(a, b int) int { return cmp.Or(slices.Compare(g.Row(a), g.Row(b)), a-b) })
	}
	return g
}

func (g Group) assign(ctx context.Context, count int, method string, random *rand.Rand) ([]int, error) {
	assigned := make([]int, len(g.Rows))
	switch {
	case count == 1:
	case method == Uniform:
		for i, row := range g.Rows {
			first, end := g.Sequence(g.SequenceOf(row))
			assigned[i] = (row - first) * count / max(end-first, count)
		}
	case !g.hasNumbers():
		for i := range assigned {
			assigned[i] = random.IntN(count)
		}
	default:
		return newClustering(g).run(ctx, count, method, random)
	}
	return assigned, nil
}

func (g Group) hasNumbers() bool {
	return slices.ContainsFunc(g.Features, func(f data.Feature) bool { return len(f.Symbols) == 0 })
}

// Revive looks for members of a bank that have no weight to speak of, among the siblings from first on. It starts each
// again from the rows around a random one, if it may and the member is not switched off, and returns those that it did.
func (u *Update) Revive(ctx context.Context, bank Bank, shape Shape, first int, counts []float64, on func(k int) bool) (revived []int, err error) {
	total := kernel.Sum(counts)
	for k, count := range counts {
		switch {
		case count >= 1e-12*total, u.Adapting: // Adaptation leaves such a member as it was.
		case u.MayReseed && len(u.Sample.Rows) > 0 && on(k) && err == nil:
			revived, err = append(revived, k), u.reseed(ctx, bank, shape, first+k)
		default:
			u.Degenerate++
		}
	}
	return revived, err
}

func (u *Update) reseed(ctx context.Context, bank Bank, shape Shape, member int) error {
	u.Sample = u.Sample.gathered()
	c := newClustering(u.Sample)
	distances := c.distancesTo([]int{Pick(c.weights, u.Random)}).Row(0)
	order := make([]int, len(u.Sample.Rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	groups, left := make([]Group, shape.Size), kernel.Sum(c.weights)/float64(max(2, shape.Siblings))
	groups[member] = Group{Data: &Data{Set: u.Sample.Set}, Arbitrary: !u.Sample.hasNumbers()}
	for _, i := range order {
		groups[member].Rows = append(groups[member].Rows, u.Sample.Rows[i])
		if left -= c.weights[i]; left <= 0 {
			break
		}
	}
	u.Reseeded, u.Restarted = true, true
	return bank.Initialize(ctx, groups, Start{Random: u.Random})
}
