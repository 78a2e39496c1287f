package wire

import (
	"cmp"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A task is an [em.Task] on some of its rows.
type task struct {
	Definition, Rows  []byte
	Shape             model.Shape
	Covariates        design.Measurements
	Members           int
	MemberOf, StateOf []int
	Seed              uint64
}

func (w *Wire) packTask(t *em.Task, rows *data.Set) (task, error) {
	packed := task{
		Shape: t.Shape, Covariates: t.Shape.Measurements(),
		Members: t.Members, MemberOf: t.MemberOf, StateOf: t.Data.StateOf, Seed: t.Seed,
	}
	var definitionErr, rowsErr error
	packed.Definition, definitionErr = w.Encode(t.Definition)
	packed.Rows, rowsErr = w.Encode(rows)
	return packed, cmp.Or(definitionErr, rowsErr)
}

func (w *Wire) unpackTask(packed task) (*em.Task, error) {
	definition, definitionErr := w.Decode(packed.Definition)
	rows, rowsErr := w.Decode(packed.Rows)
	if err := cmp.Or(definitionErr, rowsErr); err != nil {
		return nil, err
	}
	packed.Shape.Remeasure(packed.Covariates)
	return &em.Task{
		Data: &model.Data{Set: rows.(*data.Set), StateOf: packed.StateOf}, Definition: definition.(*model.Definition),
		Shape: packed.Shape, Members: packed.Members, MemberOf: packed.MemberOf, Seed: packed.Seed,
	}, nil
}

// A Round is an [em.Round] as another process needs it. Of the rows it holds only the search's sample.
type Round struct {
	Task  task
	Terms em.Terms
}

// PackRound packs a round of starts.
func (w *Wire) PackRound(r *em.Round) (Round, error) {
	origin := *r.Data.Origin // A sample has no digest until an origin adopts it.
	packed, err := w.packTask(&r.Task, origin.Adopt(*r.Data.Set))
	return Round{packed, r.Terms}, err
}

// UnpackRound gives a round whose starts have the same fits as the packed one's.
func (w *Wire) UnpackRound(r Round) (*em.Round, error) {
	t, err := w.unpackTask(r.Task)
	if err != nil {
		return nil, err
	}
	return em.NewRound(*t, r.Terms)
}
