package partition

import (
	"cmp"
	"context"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Revive looks for members of a bank that have no weight to speak of, among the siblings from first on. It starts each
// again from the rows around a random one, if it may and the member is not switched off, and returns those that it did.
func Revive(ctx context.Context, u *model.Update, bank model.Bank, shape model.Shape, first int, counts []float64, on func(k int) bool) (revived []int, err error) {
	total := kernel.Sum(counts)
	for k, count := range counts {
		switch {
		case count >= 1e-12*total, u.Adapting: // Adaptation leaves such a member as it was.
		case u.MayReseed && len(u.Sample.Rows) > 0 && on(k) && err == nil:
			revived = append(revived, k)
			err = reseed(ctx, u, bank, shape, first+k)
		default:
			u.Degenerate++
		}
	}
	return revived, err
}

func reseed(ctx context.Context, u *model.Update, bank model.Bank, shape model.Shape, member int) error {
	u.Sample = gathered(u.Sample)
	c := newClustering(u.Sample)
	distances := c.distancesTo([]int{chance.Pick(c.weights, u.Random)}).Row(0)
	order := Count(len(u.Sample.Rows))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	groups := make([]model.Group, shape.Size)
	left := kernel.Sum(c.weights) / float64(max(2, shape.Siblings))
	groups[member] = model.Group{Data: &model.Data{Set: u.Sample.Set}, Arbitrary: !hasNumbers(u.Sample)}
	for _, i := range order {
		groups[member].Rows = append(groups[member].Rows, u.Sample.Rows[i])
		if left -= c.weights[i]; left <= 0 {
			break
		}
	}
	u.Reseeded, u.Restarted = true, true
	return bank.Initialize(ctx, groups, model.Start{Random: u.Random})
}
