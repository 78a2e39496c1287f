// Package partition owns the ways to divide rows among components or states, from which EM starts.
package partition

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
)

// The ways to divide rows among components or states.
const (
	KMeans  = "kmeans"
	Random  = "random"
	Uniform = "uniform" // equal stretches of each sequence
	Split   = "split"   // clusters halved until there are enough
	// Flat gives every part all the rows. It is for parts whose places the user gives.
	Flat = "flat"
	// Exact says that every row has a state, drawn from a fitted model, whose moves need no smoothing.
	Exact = "exact"
)

// Divide divides a group into parts, none of them empty. Rows of a known state go to that state's part, and
// the others only fill parts that no label names.
func Divide(ctx context.Context, g model.Group, count int, method string, random *rand.Rand) ([]model.Group, error) {
	parts := slices.Repeat([]model.Group{{Data: &model.Data{Set: g.Set}}}, count)
	hidden := model.Group{Data: g.Data}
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
			open = append(open, k)
			parts[k].Arbitrary = count > 1 && len(hidden.Rows) > 0 && isArbitrary(g, method)
		}
	}
	if method != Flat && len(open) > 0 && len(hidden.Rows) > 0 {
		if !slices.Contains(searched, method) {
			hidden = gathered(hidden)
		}
		assigned, err := assign(ctx, hidden, len(open), method, random)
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
func gathered(g model.Group) model.Group {
	if g.Starts != nil && hasNumbers(g) {
		g.Rows = slices.Clone(g.Rows)
		slices.SortFunc(g.Rows, func(a, b int) int { return cmp.Or(slices.Compare(g.Row(a), g.Row(b)), a-b) })
	}
	return g
}

func assign(ctx context.Context, g model.Group, count int, method string, random *rand.Rand) ([]int, error) {
	assigned := make([]int, len(g.Rows))
	switch {
	case count == 1:
	case method == Uniform:
		for i, row := range g.Rows {
			first, end := g.Sequence(g.SequenceOf(row))
			assigned[i] = (row - first) * count / max(end-first, count)
		}
	case slices.Contains(searched, method):
		assigned, err := search(ctx, g, count, method, random)
		if err == nil && method != Uneven {
			byCentres(g, assigned, count)
		}
		return assigned, err
	case !hasNumbers(g):
		return atRandom(len(g.Rows), count, random), nil
	default:
		return newClustering(g).run(ctx, count, method, random)
	}
	return assigned, nil
}

// isArbitrary reports whether a method puts symbols together for no reason.
func isArbitrary(g model.Group, method string) bool {
	return !hasNumbers(g) && slices.Contains([]string{"", KMeans, Random, Split, Shares}, method)
}

func hasNumbers(g model.Group) bool {
	return slices.ContainsFunc(g.Features, func(f data.Feature) bool { return len(f.Symbols) == 0 })
}
