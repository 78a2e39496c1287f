package density

import (
	"fmt"
	"math"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// chances holds the arguments that a Bernoulli and a binomial have in common.
type chances struct {
	ProbabilityOn []string `baum:"probability_on" help:"Covariates that the log-odds of a success follow."`
	model.Sharing
}

// trials are a number, or else the covariate that holds each row's.
type trials struct {
	number    float64
	covariate string
}

func (c *chances) newBank(shape model.Shape, n trials) (model.Bank, error) {
	if len(c.ProbabilityOn) == 0 && n.covariate == "" {
		return c.Bank(shape, func() model.Single { return newBinomial(shape, n.number) })
	}
	return newRegression(shape, c.Sharing, response{
		location: "probability", link: probabilityLink, on: c.ProbabilityOn, trials: n,
		start: func(mean, _ float64) (float64, float64) { return startingProbability(mean, 1), 0 },
		curve: func(float64) curve { return binomialCurve{} },
	})
}

type bernoulliArguments struct{ chances }

func (a *bernoulliArguments) Validate() error { return a.Among("probability") }

func (a *bernoulliArguments) Covariates([]data.Feature) []data.Covariate {
	return data.Named(a.ProbabilityOn...)
}

func (*bernoulliArguments) Measure(s *data.Set) ([]data.Feature, error) {
	return support{func(x float64) bool { return x*(1-x) == 0 }, "0 and 1"}.measure("Bernoulli", s)
}

func (a *bernoulliArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return a.newBank(shape, trials{number: 1})
}

type binomialArguments struct {
	Trials any `baum:"trials,required" noun:"number or string" help:"The number of trials, or the name of the covariate that holds each row's."`
	chances
}

func (a *binomialArguments) trials() (n trials) {
	n.number, _ = a.Trials.(float64)
	n.covariate, _ = a.Trials.(string)
	return n
}

func (a *binomialArguments) Validate() error {
	if n := a.trials(); n.covariate == "" && (n.number < 1 || n.number > 1e15 || !isCount(n.number)) {
		return plugins.Invalid("trials", "must be a whole number from 1, or a covariate's name, not %s", trees.Brief(a.Trials))
	}
	return a.Among("probability")
}

func (a *binomialArguments) Covariates([]data.Feature) []data.Covariate {
	covariates := data.Named(a.ProbabilityOn...)
	if name := a.trials().covariate; name != "" {
		return append(covariates, data.Covariate{Name: name})
	}
	return covariates
}

func (a *binomialArguments) Measure(s *data.Set) ([]data.Feature, error) {
	n := a.trials()
	if n.covariate == "" {
		return support{func(x float64) bool { return isCount(x) && x <= n.number }, fmt.Sprintf("whole numbers from 0 to %.0f", n.number)}.measure("binomial", s)
	}
	features, err := counts.measure("binomial", s)
	at := data.Covariate{Name: n.covariate}.In(s.Covariates)
	if err != nil || at < 0 || s.Covariates[at].Levels != nil { // Those have errors of their own.
		return features, err
	}
	for row := range s.Rows() {
		most := s.CovariatesOf(row)[at]
		if !isCount(most) && !math.IsNaN(most) {
			return nil, fmt.Errorf("%s: %s in column %q is no number of trials", s.Place(row), trees.FormatNumber(most), n.covariate)
		}
		for d, x := range s.Row(row) {
			if x > most {
				return nil, support{words: fmt.Sprintf("at most that row's %.0f trials", most)}.refuse("binomial", s, row, d)
			}
		}
	}
	return features, nil
}

func (a *binomialArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return a.newBank(shape, a.trials())
}
