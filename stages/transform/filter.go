package transform

import (
	"context"
	"errors"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Filter is transform "filter".
var Filter = declareFilter()

type filterArguments struct {
	Data  data.Tabular `baum:"data,required" noun:"table or data set" help:"What to filter. The result is of the same kind."`
	Where trees.Rule   `baum:"where,required" help:"Picks the rows to keep, such as row.age > 18. A missing cell is null."`
}

// ReadsCarried implements [plugins.CarriedReader].
func (*filterArguments) ReadsCarried() bool { return true }

type filterResult struct {
	data.Result
	Table *data.Table `baum:",product"` // in place of the set
}

func declareFilter() *plugins.Declaration {
	d := plugins.Declare("transform", "filter", "Keeps the rows of a data set, or the lines of a table, that a rule picks. Models never replay it.", filter)
	d.Like = "data"
	return d
}

func filter(ctx context.Context, _ *plugins.Run, a *filterArguments) (filterResult, error) {
	keep, err := a.Data.Holds(ctx, a.Where)
	if err != nil {
		return filterResult{}, plugins.Invalid("where", "cannot be applied: %v", err)
	}
	if table, ok := a.Data.(*data.Table); ok {
		kept := table.Select(func(line int) bool { return keep[line] })
		return filterResult{data.Result{Rows: kept.Lines()}, kept}, nil
	}
	kept := a.Data.(*data.Set).Select(func(row int) bool { return keep[row] })
	if kept.Rows() == 0 {
		return filterResult{}, errors.New("the rule keeps no row")
	}
	return filterResult{Result: kept.Result()}, nil
}
