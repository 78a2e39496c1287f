package predict

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
)

func lacksAnswer(c *Column) bool {
	return slices.Contains(c.Integers, data.Null) ||
		slices.ContainsFunc(c.Numbers, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, -1) })
}

// findImpossible names the first row that has probability 0, if there is one. A null may have other causes.
func (m *Model) findImpossible(ctx context.Context, r Request, set *data.Set) error {
	scores, err := m.run(ctx, Request{Task: Score, Per: "row", Class: r.Class}, set)
	if err != nil {
		return ctx.Err() // A model that gives data no probability finds none impossible.
	}
	line := slices.Index(scores.Find("log_likelihood").Numbers, math.Inf(-1))
	if line < 0 {
		return nil
	}
	return fmt.Errorf("%s is impossible under the model, as a negative count would be; check its values", scores.Set.Place(scores.Row(line)))
}
