package em

import (
	"cmp"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// twins counts the states of the first member that only repeat another's density, judged on a tile of rows. EM cannot part
// those.
func (c *climb) twins() (count int) {
	emitter, ok := estimator.Unwrap(c.model).(describe.Emitter)
	if !ok || c.Task.Members > 1 || len(emitter.States()) < 2 {
		return 0
	}
	bank, _ := emitter.Emission(0, 0)
	last := len(emitter.States()) - 1
	if other, member := emitter.Emission(0, last); other != bank || member != last {
		return 0
	}
	tile, scores := tiling.NewTile(len(c.Data.Features), bank.MemoRows()), kernel.NewTile(last+1)
	tile.Load(&model.Data{Set: c.sample.Set}, partition.Thin(c.sample.Rows, kernel.TileWidth))
	scores.Cols = tile.X.Cols
	bank.NewWorker().Score(tile, scores)
	order := partition.Count(scores.Rows)
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(kernel.Sum(scores.Row(a)), kernel.Sum(scores.Row(b))) })
	for i, k := range order[1:] {
		if slices.EqualFunc(scores.Row(k), scores.Row(order[i]), func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
			count++
		}
	}
	return count
}
