package train

import (
	"context"
	"fmt"

	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// discriminate fits a model that needs no EM, on the labelled rows.
func (j *job) discriminate(ctx context.Context) (Result, error) {
	if len(j.trained.Classes) < 2 {
		return Result{}, fmt.Errorf("model %q needs a label with at least two classes", j.Model.Type)
	}
	m, err := j.newModel(len(j.trained.Classes))
	if err != nil {
		return Result{}, err
	}
	fit := &em.Fit{FreeParameters: m.FreeParameters(), Agreement: 1}
	labelled := &model.Data{Set: j.data.Select(func(row int) bool { return j.data.Label(row) >= 0 })}
	fit.LogLikelihood, fit.Iterations, fit.Converged, err = m.(estimator.Discriminant).Fit(ctx, labelled, j.memberOf)
	if err != nil {
		return Result{}, err
	}
	if !fit.Converged {
		j.run.Warnf("model %q stopped after %d iterations, before it converged", j.Model.Type, fit.Iterations)
	}
	j.data = labelled
	j.trained.Members = []map[string]any{m.Parameters(0)}
	j.trained.Priors = estimator.RowShares(labelled, j.memberOf, len(j.trained.Classes))
	r := Result{Outcome: outcomeOf(fit), FreeParameters: fit.FreeParameters}
	r.Parameters, r.History = parameter.Visible(m.Parameters(0)), []float64{fit.LogLikelihood}
	return j.finish(r), nil
}
