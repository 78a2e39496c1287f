package gaussian

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// The pulls to choose among: the target's share in a typical covariance, and the part of the pooled covariances that
// the target drops, which at 1 leaves it diagonal.
var (
	shares = []float64{0, 0.02, 0.05, 0.12, 0.25, 0.5, 0.75, 0.9, 0.97}
	drops  = []float64{0, 0.01, 0.03, 0.1, 0.3, 0.6, 1}
)

// A choice indexes shares and drops.
type choice struct{ share, drop int }

const (
	mostTested = 4096 // rows
	budget     = 2e10 // multiplications
)

// plenty of rows for each feature and covariance need no help.
const plenty = 20

// A pilot chooses the shrinkage by cross-validation. It keeps the rows in their starting groups, so a trial costs one
// M-step for each fold, and no EM.
type pilot struct {
	arguments *Arguments
	banks     []*bank // of the classes' models

	*bank   // with the members of all those
	start   []member
	typical float64 // rows of a covariance that is shrunk
	folds   [folds]fold
	scores  kernel.Matrix
}

// rule lists the classes' rows, and says which of them are few.
func (p *pilot) rule() (classRows []float64, pull survey.Pull) {
	for _, b := range p.banks {
		classRows = append(classRows, b.Shrinkage.ClassRows...)
	}
	b := p.banks[0]
	_, together := b.sharers(0)
	pull.Covariances = float64(b.Size) / float64(together*len(b.Shrinkage.ClassRows))
	pull.Below = plenty * float64(b.width) * pull.Covariances
	if pull.Covariances < 1 { // The classes have one covariance, and all their rows count for it.
		pull.Below = 0
		if kernel.Sum(classRows) < plenty*float64(b.width) {
			pull.Below = math.MaxFloat64
		}
	}
	return classRows, pull
}

// Needed implements [survey.Pilot].
func (p *pilot) Needed() bool {
	classRows, pull := p.rule()
	return slices.Min(classRows) < pull.Below
}

// Choose implements [survey.Pilot].
func (p *pilot) Choose(ctx context.Context) (survey.Pull, error) {
	var groups []model.Group
	shape := p.banks[0].Shape
	for _, b := range p.banks {
		if len(b.groups) != shape.Size { // Its parameters are all given.
			return survey.Pull{}, nil
		}
		groups = append(groups, b.groups...)
	}
	classRows, pull := p.rule()
	space := *shape.Space
	space.Shrinkage = &survey.Shrinkage{ClassRows: classRows}
	shape.Space, shape.Size = &space, len(groups)
	all, err := p.arguments.NewBank(shape)
	if err != nil {
		return pull, err
	}
	p.bank = all.(*bank)
	p.shrinkage, p.scores = pull, kernel.NewTile(p.Size+len(classRows)+2)
	statistics, count := p.sumGroups(groups), 0.0
	p.start = slices.Clone(p.members)
	for k := range groups {
		if classRows[p.classOf(k)] < pull.Below {
			p.typical += statistics[k*p.stride()]
			count += pull.Covariances * float64(len(classRows)) / float64(p.Size)
		}
	}
	p.typical /= count
	pooled := p.pooledCovariance(statistics)
	best, err := p.descend(ctx, groups)
	p.pull(best, pooled)
	return p.shrinkage, err
}

// descend starts from a rule of thumb, and moves to a neighbouring choice while that is better and the budget lasts.
func (p *pilot) descend(ctx context.Context, groups []model.Group) (choice, error) {
	width := float64(p.width)
	best := choice{nearest(shares, width/(width+p.typical)), nearest(drops, width/(width+kernel.Sum(p.Shrinkage.ClassRows)))}
	perRow, perStep := float64(p.StatisticsSize()), float64(p.StatisticsSize())
	if p.full {
		perStep *= 4 * width
	}
	const usualTrials = 16
	tested := min(mostTested, max(kernel.TileWidth, budget/usualTrials/perRow))
	trials := int(budget / (min(tested, kernel.Sum(p.Shrinkage.ClassRows))*perRow + folds*perStep))
	if trials < 3 {
		return best, nil
	}
	p.divide(groups, int(tested))
	losses := map[choice]float64{}
	for queue := []choice{best}; len(queue) > 0 && len(losses) < trials; {
		c := queue[0]
		queue = queue[1:]
		_, tried := losses[c]
		if tried || c.share < 0 || c.share >= len(shares) || c.drop < 0 || c.drop >= len(drops) || !p.full && c.drop != best.drop {
			continue
		}
		loss, err := p.try(ctx, c)
		if err != nil {
			return best, err
		}
		losses[c] = loss
		if c == best || loss < losses[best]-1e-6 {
			best = c
			queue = []choice{{c.share + 1, c.drop}, {c.share - 1, c.drop}, {c.share, c.drop + 1}, {c.share, c.drop - 1}}
		}
	}
	return best, nil
}

// nearest finds the least of some rising numbers that reaches a value, or the last.
func nearest(numbers []float64, value float64) int {
	i, _ := slices.BinarySearch(numbers, value)
	return min(i, len(numbers)-1)
}

// restore puts the members back where the statistics were summed about.
func (p *pilot) restore() { copy(p.members, p.start) }

// pooledCovariance is that of all rows about their own members' means.
func (p *pilot) pooledCovariance(statistics []float64) []float64 {
	p.restore()
	p.shrinkage.Rows = 0
	for first := 0; p.regression != nil && first < p.Size; first += p.family {
		s := step{bank: p.bank, first: first, afresh: true, moveShared: true}
		s.regress(statistics)
	}
	scatters := make([]scatter, p.Size)
	for k := range scatters {
		scatters[k] = p.scatterOf(k, statistics, true)
	}
	total := p.pool(0, scatters)
	scale(total.sums, 1/max(1, total.weight-total.spent))
	return total.sums
}

// pull sets the bank's shrinkage.
func (p *pilot) pull(c choice, pooled []float64) {
	target := p.floor.positive(slices.Clone(p.diagonal(pooled)))
	if p.full {
		variances := target
		target = slices.Clone(pooled)
		scale(target, 1-drops[c.drop])
		for d, variance := range variances {
			target[d*p.width+d] = variance
		}
	}
	p.shrinkage.Target = target
	p.shrinkage.Rows = p.typical * shares[c.share] / (1 - shares[c.share])
}

// try returns the loss of a choice, over all the folds.
func (p *pilot) try(ctx context.Context, c choice) (float64, error) {
	total := 0.0
	for _, f := range p.folds {
		if len(f.rows) == 0 {
			continue
		}
		p.restore()
		p.pull(c, f.pooled)
		if err := p.maximize(ctx, f.statistics, &model.Update{}, trying); err != nil {
			return 0, err
		}
		logWeights := p.logWeights(f.statistics)
		for rows := range slices.Chunk(f.rows, kernel.TileWidth) {
			total += p.loss(f, rows, logWeights)
		}
	}
	return total, nil
}

// logWeights gives each member's share of its class.
func (p *pilot) logWeights(statistics []float64) []float64 {
	weights := make([]float64, p.Size)
	for k := range weights {
		weights[k] = statistics[k*p.stride()]
	}
	for class := range slices.Chunk(weights, p.Size/len(p.Shrinkage.ClassRows)) {
		scale(class, 1/max(kernel.Sum(class), 1e-280))
	}
	return chance.Logs(weights)
}

// loss is the Brier score of some held-out rows, with equal priors. A little of minus their log-likelihood decides
// between choices that classify equally well.
func (p *pilot) loss(f fold, rows []int, logWeights []float64) float64 {
	const little, worst = 0.01, 1e3
	tile, classes := p.starter.tile, len(p.Shrinkage.ClassRows)
	tile.Load(f.tested, rows)
	room, each := p.scores.Narrow(tile.X.Cols), p.Size/classes
	scores, logs := room.RowRange(0, p.Size), room.RowRange(p.Size, classes)
	peaks, totals := room.Row(p.Size+classes), room.Row(p.Size+classes+1)
	p.starter.Score(tile, scores)
	for class := range classes {
		kernel.LogSumExp(logs.Row(class), scores.RowRange(class*each, each), logWeights[class*each:], peaks, totals, kernel.Negligible)
	}
	usual, loss := 0.0, 0.0
	for _, variance := range p.floor.overall {
		usual -= math.Log(variance) / 2
	}
	for t, row := range rows {
		loss += f.weights[row] * little * min(worst, (usual-logs.At(f.classes[row], t))/float64(p.width))
	}
	kernel.Softmax(logs, kernel.Zeros(classes), peaks, totals, kernel.Negligible)
	kernel.Divide(logs, logs, kernel.Repeat(totals, classes))
	for t, row := range rows {
		logs.Row(f.classes[row])[t]--
		for class := range classes {
			loss += f.weights[row] * logs.At(class, t) * logs.At(class, t)
		}
	}
	return loss
}
