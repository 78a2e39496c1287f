package train

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// chooseShrinkage lets the densities say what classes with few rows should borrow from the others.
func (j *job) chooseShrinkage(ctx context.Context) error {
	if len(j.parts) < 2 || j.EM.Relevance > 0 {
		return nil
	}
	parts, space, together := j.pilotClasses(), *j.space, 1
	if j.Model.Shares() {
		together = len(parts)
	}
	pilots := map[string]survey.Pilot{}
	space.Shrinkage = &survey.Shrinkage{ClassRows: j.rowsOf(parts), Pilots: pilots}
	models, shape := make([]model.Model, len(parts)/together), j.shape(together)
	for i := range models {
		shape.Space = space.ForClasses(i, together)
		m, err := j.Model.NewModel(shape)
		if err != nil || len(pilots) == 0 {
			return err
		}
		models[i] = m
	}
	maps.DeleteFunc(pilots, func(_ string, p survey.Pilot) bool { return !p.Needed() })
	if len(pilots) == 0 {
		return nil
	}
	err := parallel.Each(ctx, len(models), func(i int) error {
		random, groups := chance.NewRandom(j.Seed, i), make([]model.Group, together)
		for k := range groups {
			groups[k] = estimator.Sample(&model.Data{Set: parts[i+k]}, random.Uint64())
		}
		return j.Model.Initialize(ctx, models[i], groups, model.Start{Random: random})
	})
	pulls := map[string]survey.Pull{}
	for name, pilot := range pilots {
		if err == nil {
			pulls[name], err = pilot.Choose(ctx)
		}
	}
	j.space.Shrinkage = &survey.Shrinkage{ClassRows: j.rowsOf(j.parts), Pulls: pulls}
	j.trained.Shrinkage = j.space.Shrinkage
	return err
}

// pilotClasses returns the classes that the choice is made on. Of very many, a range of sizes stands for all.
func (j *job) pilotClasses() []*data.Set {
	const mostClasses, mostNumbers = 64, 1 << 24
	count := min(mostClasses, max(2, mostNumbers/max(1, j.probe.StatisticsSize())))
	if count >= len(j.parts) {
		return j.parts
	}
	bySize := slices.Clone(j.parts)
	slices.SortStableFunc(bySize, func(a, b *data.Set) int { return cmp.Compare(a.TotalWeight(), b.TotalWeight()) })
	picked := make([]*data.Set, count)
	for i := range picked {
		picked[i] = bySize[i*(len(bySize)-1)/(count-1)]
	}
	return picked
}

// rowsOf weighs some classes, each with its share of the rows that have no label.
func (j *job) rowsOf(parts []*data.Set) []float64 {
	scale := 1.0
	if j.unlabelled() > 0 {
		labelled := 0.0
		for _, part := range j.parts {
			labelled += part.TotalWeight()
		}
		scale = j.data.TotalWeight() / labelled
	}
	rows := make([]float64, len(parts))
	for i, part := range parts {
		rows[i] = part.TotalWeight() * scale
	}
	return rows
}

// shrunkShares says for each class how much of its covariances is borrowed.
func (j *job) shrunkShares() map[string]float64 {
	if len(j.trained.Classes) == 0 {
		return nil
	}
	shares := map[string]float64{}
	for k, name := range j.trained.Classes {
		shares[name] = j.space.Shrinkage.Share(k)
	}
	return shares
}
