package stays

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/model"
)

func (f *filter) Steps(d *model.Data, first, end int, visit func(row int, logLikelihood float64)) {
	take := func(row int, logB []float64) { visit(row, f.take(logB)) }
	_ = f.eachRow(context.Background(), d, first, end, take) // Nothing cancels it.
}

func (f *filter) Fork() filtering.Filter {
	fork := f.newFilter()
	fork.scorer, fork.logB = f.scorer, f.logB
	return fork
}
