package tiling

import (
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

func TestEachLaneFollowsItsRunAndThenRepeatsItsLastRow(t *testing.T) {
	const rows, steps = 100, 5
	for _, names := range [][]string{{"x"}, {"x", "y"}} {
		s := &data.Set{Features: data.NumberFeatures(names...), Origin: &data.Origin{}}
		for at := range rows * len(names) {
			s.Values = append(s.Values, float64(at/len(names)))
		}
		tile, runs := NewTile(len(names), 0), NewRuns(0)
		first := func(lane int) int { return rows - 1 - 3*lane }
		count := func(lane int) int { return 1 + lane%13 }
		for lane := range kernel.Lanes {
			runs.Start(lane, first(lane), count(lane))
		}
		for done := 0; done < 3*steps; done += steps {
			tile.LoadSteps(&Data{Set: s}, &runs, steps)
			for col := range steps * kernel.Lanes {
				lane := col % kernel.Lanes
				want := float64(first(lane) + min(done+col/kernel.Lanes, count(lane)-1))
				picked := tile.Pick(kernel.NewTile(len(names)), []int{col})
				if got := tile.X.At(0, col); got != want || picked.At(0, 0) != want {
					t.Fatalf("%d features, step %d: column %d holds row %v and picks %v, want %v", len(names), done, col, got, picked.At(0, 0), want)
				}
			}
		}
	}
}
