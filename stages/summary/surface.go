package summary

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// A surface is training's objective as a function of the free numbers, for the members that trained together.
type surface struct {
	parameter.Vector
	model   model.Model
	members int
	step    *em.Step
	priors  []float64 // of classes that trained together
}

// surfaces divides the members as training did: classes stand apart unless they share parameters or unlabelled rows.
func surfaces(ctx context.Context, t *model.Trained, d *model.Data) ([]*surface, error) {
	if d.Origin.Weights != nil {
		d = &model.Data{Set: d.Select(func(row int) bool { return d.Weight(row) > 0 })}
	}
	space, err := survey.Measure(ctx, d.Set)
	if err != nil {
		return nil, err
	}
	space.States = t.States
	if t.Shrinkage != nil && len(t.Shrinkage.ClassRows) == len(t.Classes) {
		space.Shrinkage = t.Shrinkage
	}
	if len(t.Classes) < 2 {
		if len(t.States) > 0 && d.Origin.Labels != nil {
			m, _ := t.Model() // Prepare has built it.
			if d.StateOf, err = placesOf(d.Set, estimator.States(m), "states"); err != nil {
				return nil, err
			}
		}
		s, err := newSurface(t, space, &em.Task{Data: d, Members: 1}, 0)
		return []*surface{s}, err
	}
	memberOf, err := placesOf(d.Set, t.Classes, "classes")
	if err != nil {
		return nil, err
	}
	parts := d.Divide(1+len(t.Classes), func(row int) int {
		if label := d.Label(row); label >= 0 {
			return 1 + memberOf[label]
		}
		return 0
	})
	if parts[0].Rows() > 0 || t.Definition.Shares() {
		s, err := newSurface(t, space, &em.Task{Data: d, Members: len(t.Classes), MemberOf: memberOf}, 0)
		return []*surface{s}, err
	}
	all := make([]*surface, len(t.Classes))
	for k, part := range parts[1:] {
		if part.Rows() == 0 {
			return nil, fmt.Errorf("the data has no row of class %q; give the rows that trained the model", t.Classes[k])
		}
		if all[k], err = newSurface(t, space, &em.Task{Data: &model.Data{Set: part}, Members: 1}, k); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// placesOf finds each of a set's labels among some names.
func placesOf(s *data.Set, names []string, noun string) ([]int, error) {
	places := make([]int, len(s.Origin.Classes))
	for _, class := range s.Classes() {
		label := s.Origin.Classes[class]
		places[class] = slices.Index(names, label)
		if places[class] < 0 {
			return nil, fmt.Errorf("the label %q is not one of the model's %s.%s", label, noun, blame.Suggest(label, names))
		}
	}
	return places, nil
}

func newSurface(t *model.Trained, space *model.Space, task *em.Task, first int) (*surface, error) {
	m, err := t.Definition.NewModel(model.Shape{Space: space.ForClasses(first, task.Members), Size: task.Members, Siblings: task.Members, Frozen: t.Frozen})
	if err != nil {
		return nil, err
	}
	if err := em.SetParameters(m, t.Members[first:][:task.Members]); err != nil {
		return nil, err
	}
	s := &surface{model: m, members: task.Members, step: em.NewStep(task, m)}
	s.Vector, err = estimator.Vector(m)
	if errors.Is(err, estimator.ErrNoVector) {
		return nil, plugins.Invalid("model", "has a density that gives no gradient, which standard errors need; "+
			"its plugin must implement model.Differentiable or estimator.Smooth")
	}
	if task.Members > 1 {
		priors := chance.NewTable(1, task.Members, 0, false)
		priors.Normalize(0, t.Priors)
		s.priors = priors.Data
		s.Vector = append(priors.Vector(), s.At(task.Members)...)
	}
	return s, err
}

// move sets the numbers to x, but for number i, which it moves by some distance. It returns how far that one went, which
// is less at a bound.
func (s *surface) move(x []float64, i int, distance float64) (float64, error) {
	moved := slices.Clone(x)
	moved[i] += distance
	if err := s.Set(moved); err != nil {
		return 0, err
	}
	return s.Get()[i] - x[i], nil
}

// expect is an E-step. It gives the log-likelihood, and the slope of that plus the log prior.
func (s *surface) expect(ctx context.Context) (float64, []float64, error) {
	statistics := make([]float64, s.step.Size())
	if err := (em.Threads{}).Expect(ctx, s.step, s.priors, statistics); err != nil {
		return 0, nil, err
	}
	if math.IsNaN(statistics[0]) || math.IsInf(statistics[0], 0) {
		return 0, nil, errors.New("some rows are impossible under the model, so it has no standard errors on them; score finds those rows")
	}
	return statistics[0], s.Gradient(statistics[1:]), nil
}

// parameters lists the members' visible parameters.
func (s *surface) parameters() []any {
	members := make([]any, s.members)
	for k := range members {
		members[k] = parameter.Visible(s.model.Parameters(k))
	}
	return members
}
