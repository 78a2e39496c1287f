package em

import (
	"context"
	"fmt"
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// explain finds out why the objective is not finite.
func (s *Step) explain(ctx context.Context, objective float64) error {
	for _, c := range s.Chunks {
		rows := &model.Chunk{Data: c.Data, Spans: c.Spans, PerRow: true}
		scores := kernel.NewMatrix(s.Task.Members, rows.Lines())
		if err := s.Model.Score(ctx, rows, scores); err != nil {
			return err
		}
		var found error
		rows.EachLine(func(line, row, _ int) {
			k := 0
			if s.Task.Members > 1 && c.Label(row) >= 0 {
				k = s.Task.MemberOf[c.Label(row)]
			}
			if score := scores.At(k, line); found == nil && math.IsInf(score, -1) {
				found = fmt.Errorf("%s is impossible under the model; check its values and its label, and any probability given as 0", c.Place(row))
				if _, end := c.Sequence(c.SequenceOf(row)); s.Model.Sequential() && row == end-1 {
					found = fmt.Errorf("%w, and that its sequence is long enough to end in a final state", found)
				} else if s.Model.Sequential() && c.State(row) >= 0 {
					found = fmt.Errorf("%w, and that the labelled stays keep to any min_duration and max_duration", found)
				}
			} else if found == nil && !(score <= math.MaxFloat64) {
				found = fmt.Errorf("the model's log-density is %v at %s", score, c.Place(row))
			}
		})
		if found != nil {
			return found
		}
	}
	return fmt.Errorf("the model's objective is %v", objective)
}
