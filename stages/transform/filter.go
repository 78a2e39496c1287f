package transform

import (
	"context"
	"errors"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Filter is transform "filter".
var Filter = plugins.Declare("transform", "filter", "Keeps the rows that a rule picks. Models never replay it.", filter)

type filterArguments struct {
	data.Input
	Where trees.Rule `baum:"where,required" help:"Picks the rows to keep, such as row.age > 18. A missing cell is null."`
}

// ReadsCarried implements [plugins.CarriedReader].
func (*filterArguments) ReadsCarried() bool { return true }

func filter(ctx context.Context, _ *plugins.Run, a *filterArguments) (data.Result, error) {
	keep, err := a.Data.Holds(ctx, a.Where)
	if err != nil {
		return data.Result{}, plugins.Invalid("where", "cannot be applied: %v", err)
	}
	kept := a.Data.Select(func(row int) bool { return keep[row] })
	if kept.Rows() == 0 {
		return data.Result{}, errors.New("the rule keeps no row")
	}
	return kept.Result(), nil
}
