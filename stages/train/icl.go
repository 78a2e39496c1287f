package train

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// clarity is Σ log(each row's greatest share), which is 0 if every row clearly belongs to one state. It is NaN where
// labels give the classes or states, for a network, and for a sequence whose shares are too many to hold.
func (j *job) clarity(ctx context.Context) (float64, error) {
	const mostShares = 1 << 24
	_, mayPrune := j.probe.(estimator.SelfStarting)
	states := len(estimator.States(j.probe))
	switch {
	case j.Labels != ignore || mayPrune:
		return math.NaN(), nil
	case states < 2:
		return 0, nil
	}
	m, err := j.trained.Model()
	decoder, decodes := m.(estimator.Decoder)
	chunks := j.data.Cut(j.probe.Sequential(), true)
	if err != nil || !decodes || slices.ContainsFunc(chunks, func(c *model.Chunk) bool { return m.Sequential() && c.Lines()*states > mostShares }) {
		return math.NaN(), err
	}
	if !m.Sequential() {
		chunks = j.data.Slices(max(kernel.TileWidth, 1<<16/states))
	}
	total := []float64{0}
	err = parallel.Sum(ctx, len(chunks), total, func(i int, sum []float64) error {
		c := chunks[i].Alone()
		shares := kernel.NewMatrix(states, kernel.Padded(c.Rows()))
		decoding := &estimator.Decoding{}
		for k := range states {
			decoding.Posteriors = append(decoding.Posteriors, shares.Row(k))
		}
		if _, err := decoder.Decode(ctx, c, decoding); err != nil {
			return err
		}
		lines := kernel.NewMatrix(2, shares.Cols)
		greatest := lines.Row(0)
		kernel.MaxPlus(greatest, lines.Row(1), shares, kernel.Zeros(states), 0)
		kernel.Log(greatest, greatest)
		for row := range c.Rows() {
			sum[0] += c.Weight(row) * greatest[row]
		}
		return nil
	})
	return total[0], err
}
