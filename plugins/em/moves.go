package em

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/spec"
)

// part is the density of one state, if the states are interchangeable: no label and no given parameter tells them apart.
func (r *Round) part() *model.Definition {
	compound, ok := r.Definition.Arguments.(spec.Compound)
	if !ok || r.Shape.States != nil || len(r.Definition.Initialization.Parameters) > 0 {
		return nil
	}
	return compound.Part()
}

// movable reports whether there are hidden states to move.
func (r *Round) movable() bool {
	_, decodes := r.probe.(estimator.Decoder)
	return decodes && len(estimator.States(r.probe)) > 1 && r.Members == 1 && r.Data.StateOf == nil
}

// move climbs from near a fit, with some of its states put elsewhere.
func (t *start) move(ctx context.Context, from *climb) (*climb, error) {
	path, err := t.draw(ctx, from)
	if err != nil {
		return nil, err
	}
	if t.part() == nil {
		err = t.shift(ctx, &path)
	} else {
		path, err = t.growAndPrune(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	moved, err := t.begin(ctx, 0, path.Known(), partition.Exact)
	if err != nil {
		return nil, err
	}
	stop := t.settled()
	if from.Degenerate == 0 { // Otherwise a lower fit may win.
		stop = stop.orBehind(from.objective())
	}
	return moved, t.climb(ctx, moved, stop, t.Limit())
}

func (t *start) draw(ctx context.Context, from *climb) (partition.Path, error) {
	return partition.Draw(ctx, from.model.(estimator.Decoder), t.Data, from.model.Sequential(), t.random)
}

// splits lists the ways to split a state.
func (r *Round) splits() []string {
	ways := []string{partition.Plain, partition.Plain, partition.Whitened, partition.Salient, partition.Radii, partition.Niche}
	if r.probe.Sequential() {
		ways = append(ways, partition.Levels, partition.Levels, partition.Swings, partition.Before, partition.After)
	}
	if len(r.Data.Covariates) > 0 {
		ways = append(ways, partition.Joint, partition.Joint, partition.Shares, partition.Shares)
	}
	return ways
}

// growAndPrune splits every state at once, lets EM show which splits the data wants, and merges as many pairs again. So a
// state that was wasted in one place turns up in another.
func (t *start) growAndPrune(ctx context.Context, path partition.Path) (partition.Path, error) {
	count, ways, methods := path.Count, t.splits(), map[int]string{}
	for state := range count {
		methods[state] = ways[t.random.IntN(len(ways))]
	}
	if err := path.Split(ctx, methods, t.random); err != nil {
		return path, err
	}
	grown, err := t.begin(ctx, len(methods), path.Known(), partition.Exact)
	if err == nil {
		grown.Reseeds = mostReseeds // An empty state is the first to go.
		err = t.climb(ctx, grown, t.settled(), shortClimb)
	}
	if err == nil {
		path, err = t.draw(ctx, grown)
	}
	if err != nil {
		return path, err
	}
	t.spent += 2 * setUp
	err = path.Merge(ctx, count, func(members int) (model.Model, error) {
		return t.part().NewModel(model.Shape{Space: t.Shape.Space, Size: members, Siblings: 1})
	}, t.random)
	path.Sort()
	return path, err
}

// shift is for states that have roles of their own, as along a chain. Two trade places, or one joins a neighbour while
// another becomes two.
func (t *start) shift(ctx context.Context, path *partition.Path) error {
	if t.random.IntN(4) == 0 {
		order := t.random.Perm(path.Count)
		path.Swap(order[0], order[1])
		return nil
	}
	spare := path.PickRare(t.random)
	path.Join(max(1, min(spare+t.random.IntN(2), path.Count-1)))
	method := partition.Halves
	if !path.Sequential {
		method = partition.Plain
	}
	return path.Split(ctx, map[int]string{t.nextToSplit(path.Count): method}, t.random)
}

// nextToSplit goes through the states in a random order, so that none is tried twice before all have been.
func (t *start) nextToSplit(count int) int {
	if len(t.unsplit) == 0 {
		t.unsplit = t.random.Perm(count)
	}
	state := t.unsplit[0]
	t.unsplit = t.unsplit[1:]
	return state
}
