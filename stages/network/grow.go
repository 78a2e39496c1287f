package network

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
)

// growth is how far the mixtures have come. From a flat start, a whole mixture would learn to cover many sounds in one
// state. So each begins as one component, and gets more once the states have found their rows. The zero value is grown.
type growth struct {
	Components int     `baum:"components" range:"0 65536"` // the most that a mixture has
	Stride     int     `baum:"stride"`                     // The E-step takes one sequence in so many.
	Steps      int     `baum:"steps"`                      // taken at that size
	Reached    float64 `baum:"reached"`                    // the mean log-likelihood a row, before the last of them
}

const (
	leastSteps     = 2 // at one size
	mostSteps      = 20
	settledGain    = 5.0 // times the tolerance
	growthFactor   = 3
	rowsAComponent = 64 // to start from
)

// growthAt begins a size on the way. Small mixtures need only a part of a large data set.
func (n *Network) growthAt(components int, d *model.Data) growth {
	const rowsEach, mostStride = 500, 4
	return growth{Components: components, Stride: min(mostStride, d.Rows()/(rowsEach*components*n.members))}
}

// part returns the sequences of a chunk that the E-step takes, and how many rows each of their rows stands for.
func (g growth) part(c *model.Chunk) (*model.Chunk, float64) {
	if g.Stride <= 1 {
		return c, 1
	}
	part, all, taken := &model.Chunk{Data: c.Data}, 0, 0
	for line, span := range c.Spans {
		all += span.Len()
		if line%g.Stride == 0 {
			part.Spans = append(part.Spans, span)
			taken += span.Len()
		}
	}
	return part, float64(all) / float64(taken)
}

// mayGrow reports whether there are mixtures, and nothing given or frozen that starting them again would undo.
func (n *Network) mayGrow(start model.Start) bool {
	ofDensity := func(name string) bool {
		return !slices.Contains([]string{"initial", "transitions", "exit", "pause"}, name)
	}
	placed := func(c *copies) bool {
		return c.given["emissions"] != nil || len(c.density.Initialization.Parameters) > 0
	}
	return n.mostComponents() > 1 && start.Given["units"] == nil && start.Given["filler"] == nil &&
		!slices.ContainsFunc(n.shape.Frozen, ofDensity) && !slices.ContainsFunc(n.parts, placed)
}

func (n *Network) mostComponents() (most int) {
	for _, c := range n.parts {
		most = max(most, c.grownComponents)
	}
	return most
}

// setGrowth returns the parts whose banks it has replaced.
func (n *Network) setGrowth(g growth) (replaced []*copies, err error) {
	n.growth = g
	most := g.Components
	if most == 0 {
		most = math.MaxInt
	}
	for _, c := range n.parts {
		changed, err := c.resize(most)
		if err != nil {
			return nil, err
		}
		if changed {
			replaced = append(replaced, c)
			n.workers = parallel.NewPool(n.newWorker)
		}
	}
	return replaced, nil
}

// grow follows each M-step. Once the steps at one size gain little, it starts larger mixtures from the rows that align
// with each state. It hurries if few steps are left.
func (n *Network) grow(ctx context.Context, reached float64, update *model.Update) error {
	if n.growth.Components == 0 || update.Adapting {
		return nil
	}
	update.Restarted = true // It has not converged until it is grown.
	settled := n.growth.Steps >= leastSteps && reached-n.growth.Reached < settledGain*n.OwnStart()
	n.growth.Steps++
	n.growth.Reached = reached
	if !settled && n.growth.Steps < min(mostSteps, update.Left) {
		return nil
	}
	components := min(growthFactor*n.growth.Components, n.mostComponents())
	next := n.growthAt(components, update.Sample.Source)
	if components == n.mostComponents() || update.Left <= n.growth.Steps {
		components, next = n.mostComponents(), growth{}
	}
	rowsEach := rowsAComponent * components
	aligned, err := n.alignSample(ctx, update.Sample.Source, 3*rowsEach*n.members, update.Random.Uint64())
	if err != nil {
		return err
	}
	replaced, err := n.setGrowth(next)
	if err != nil {
		return err
	}
	for _, c := range replaced {
		groups := make([]model.Group, c.Shape.Size)
		for member := range groups {
			groups[member] = model.Group{Data: &model.Data{Set: update.Sample.Source.Set}, Rows: partition.Thin(aligned[c.first+member], 2*rowsEach)}
			if len(groups[member].Rows) == 0 {
				groups[member] = model.Group{Data: &model.Data{Set: update.Sample.Set}, Rows: partition.Thin(update.Sample.Rows, rowsEach)}
			}
		}
		if err := c.density.Initialize(ctx, c.Bank, groups, model.Start{Random: update.Random}); err != nil {
			return err
		}
	}
	return nil
}

// alignSample takes sequences with about so many rows in all, and lists the rows that their best paths give to each
// emission, in order.
func (n *Network) alignSample(ctx context.Context, d *model.Data, rows int, seed uint64) ([][]int, error) {
	share := min(1, float64(rows)/float64(d.Rows()))
	sequences := survey.SampleRows(d.Sequences(), int(math.Ceil(share*float64(d.Sequences()))), seed)
	type alignment struct {
		first     int
		emissions []int32
	}
	aligned := make([][]int, n.members)
	return aligned, parallel.Ordered(ctx, len(sequences), func(i int) (a alignment, err error) {
		first, end := d.Sequence(sequences[i])
		chunk := &model.Chunk{Data: d, Spans: []tiling.Span{{First: first, End: end, Sequence: sequences[i]}}}
		a.first = first
		err = n.each(chunk, d.Transcribed(), nil, func(w *worker, _ int, g *graph.Graph) error {
			path, _, err := w.Viterbi(ctx, g, w)
			for _, emission := range emissions(g, path) {
				a.emissions = append(a.emissions, int32(emission))
			}
			return err
		})
		return a, err
	}, func(a alignment) error {
		for row, emission := range a.emissions {
			aligned[emission] = append(aligned[emission], a.first+row)
		}
		return nil
	})
}
