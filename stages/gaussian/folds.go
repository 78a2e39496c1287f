package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

const folds = 5

// A fold is some held-out rows, and what the others say.
type fold struct {
	statistics []float64
	pooled     []float64 // covariance

	tested  *model.Data
	rows    []int
	classes []int
	weights []float64 // Each class's sum to 1 over the folds.
}

// A card is a row of a member's group.
type card struct {
	member, row int
	key         []float64 // Rows with equal keys go to one fold.
	fold        int
}

// divide deals the groups' rows to the folds, and keeps about some number of them to test.
func (p *pilot) divide(groups []model.Group, tested int) {
	classes := len(p.Shrinkage.ClassRows)
	each := p.Size / classes
	for f := range p.folds {
		set := &data.Set{Features: p.Features, Covariates: p.Covariates, Gaps: p.Gaps, Origin: &data.Origin{}}
		p.folds[f] = fold{statistics: make([]float64, p.StatisticsSize()), tested: &model.Data{Set: set}}
	}
	parts := make([][folds][]int, p.Size)
	for class := range classes {
		cards := deal(groups, class*each, each)
		for _, c := range cards {
			parts[c.member][c.fold] = append(parts[c.member][c.fold], c.row)
		}
		p.keep(groups, cards, class, 1+len(cards)*classes/tested)
	}
	p.restore()
	held := make([]float64, p.StatisticsSize())
	for f := range p.folds {
		clear(held)
		for k, g := range groups {
			p.starter.sum(k, model.Group{Data: g.Data, Rows: parts[k][f]}, held)
		}
		for other := range p.folds {
			if other != f {
				square.AddScaled(p.folds[other].statistics, 1, held)
			}
		}
	}
	for f := range p.folds {
		p.folds[f].pooled = p.pooledCovariance(p.folds[f].statistics)
	}
}

// deal gives out a class's rows in turn, in the order of their values. So the folds are alike, and depend on no unit
// and no order of the rows; and neither a row's copies nor a sequence are parted.
func deal(groups []model.Group, first, count int) (cards []card) {
	greatest := map[int][]float64{} // of each sequence's rows
	for k := first; k < first+count; k++ {
		g := groups[k]
		for _, row := range g.Rows {
			cards = append(cards, card{member: k, row: row, key: g.Row(row)})
			if g.Starts != nil && slices.Compare(g.Row(row), greatest[g.SequenceOf(row)]) > 0 {
				greatest[g.SequenceOf(row)] = g.Row(row)
			}
		}
	}
	for i := 0; len(greatest) > 1 && i < len(cards); i++ {
		cards[i].key = greatest[groups[cards[i].member].SequenceOf(cards[i].row)]
	}
	slices.SortStableFunc(cards, func(a, b card) int { return slices.Compare(a.key, b.key) })
	for i := 1; i < len(cards); i++ {
		cards[i].fold = cards[i-1].fold
		if slices.Compare(cards[i].key, cards[i-1].key) != 0 {
			cards[i].fold = (cards[i].fold + 1) % folds
		}
	}
	return cards
}

// keep copies one in every few of a class's rows to the folds that test them.
func (p *pilot) keep(groups []model.Group, cards []card, class, few int) {
	if few%folds == 0 { // That would meet one fold only.
		few++
	}
	total := 0.0
	for i := 0; i < len(cards); i += few {
		total += groups[cards[i].member].Weight(cards[i].row)
	}
	for i := 0; i < len(cards); i += few {
		g, row, f := groups[cards[i].member], cards[i].row, &p.folds[cards[i].fold]
		f.tested.Values = append(f.tested.Values, g.Row(row)...)
		f.tested.CovariateValues = append(f.tested.CovariateValues, g.CovariatesOf(row)...)
		f.rows = append(f.rows, len(f.rows))
		f.classes = append(f.classes, class)
		f.weights = append(f.weights, g.Weight(row)/total)
	}
}
