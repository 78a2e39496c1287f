package mixture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/gaussian"
)

// GMM is model "gmm".
var GMM = model.Declare[gmmArguments]("gmm", "A mixture of Gaussians, trained by EM. Its parameters are weights, means and covariances.")

type gmmArguments struct {
	Count
	Gaussian gaussian.Arguments `baum:",inline"`
}

// Part implements [spec.Compound].
func (a *gmmArguments) Part() *model.Definition {
	return &model.Definition{Type: "gaussian", Arguments: &a.Gaussian}
}

func (a *gmmArguments) mixture() *Arguments { return &Arguments{Count: a.Count, Component: a.Part()} }

// Validate implements [plugins.Validator].
func (a *gmmArguments) Validate() error { return a.Gaussian.Validate() }

// Width implements [spec.Sizer].
func (a *gmmArguments) Width(parameters map[string]any) int {
	if means, regressed := parameters["means"].(map[string]any); regressed {
		return parameter.Depth(means[design.Intercept])
	}
	if a.Gaussian.IsSpherical() {
		return parameter.Depth(parameters["means"])
	}
	return cmp.Or(parameter.Depth(parameters["means"]), parameter.Depth(parameters["covariances"]))
}

// A gmm is a mixture whose parameters are listed by name, not by component.
type gmm struct {
	*bank
	tied bool
}

// isCommon reports whether a parameter is shown once, for all components.
func (g gmm) isCommon(name string) bool { return g.tied && name != "mean" && name != "lags" }

// lists pairs each list's name with that of its entries.
var lists = [][2]string{{"means", "mean"}, {"covariances", "covariance"}, {"lags", "lags"}, {"_guards", "_guard"}, {"_constants", "_constants"}}

// NewBank implements [spec.Density].
func (a *gmmArguments) NewBank(shape model.Shape) (model.Bank, error) {
	shape.Frozen = slices.Clone(shape.Frozen)
	for _, names := range lists {
		if shape.IsFrozen(names[0]) {
			shape.Frozen = append(shape.Frozen, names[1])
		}
	}
	b, err := a.mixture().newBank(shape)
	return gmm{b, a.Gaussian.Covariance == gaussian.Tied}, err
}

func (g gmm) Initialize(ctx context.Context, groups []model.Group, start model.Start) error {
	if start.Given["means"] != nil {
		start.Method = partition.Flat
	}
	return g.bank.Initialize(ctx, groups, start)
}

func (g gmm) Parameters(m int) map[string]any {
	all, components := map[string]any{"weights": g.weights.Parameter(m)}, estimator.InnerParameters(g.inner, m*g.count, g.count)
	for _, names := range lists {
		list := make([]any, g.count)
		for k, component := range components {
			list[k] = component.(map[string]any)[names[1]]
		}
		if g.isCommon(names[1]) && list[0] != nil {
			all[names[0]] = list[0]
		} else if slices.ContainsFunc(list, func(entry any) bool { return entry != nil }) {
			all[names[0]] = byTerm(list)
		}
	}
	return all
}

func (g gmm) SetParameters(m int, tree map[string]any) error {
	var p struct {
		Weights     any `baum:"weights"`
		Means       any `baum:"means"`
		Covariances any `baum:"covariances"`
		Lags        any `baum:"lags"`
		Guards      any `baum:"_guards"`
		Constants   any `baum:"_constants"`
	}
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	components := make([]map[string]any, g.count)
	for k := range components {
		components[k] = map[string]any{}
	}
	for _, names := range lists {
		given := tree[names[0]]
		if g.isCommon(names[1]) {
			components[0][names[1]] = given
			continue
		}
		entries, _ := byComponent(given)
		if given != nil && len(entries) != g.count {
			return plugins.Invalid(names[0], "must have an entry for each of the %d components, not be %s", g.count, trees.Brief(given))
		}
		for k, entry := range entries {
			components[k][names[1]] = entry
		}
	}
	for k, component := range components {
		if err := g.inner.SetParameters(m*g.count+k, component); err != nil {
			return g.blame(k, err)
		}
	}
	return g.setWeights(m, p.Weights)
}

// blame turns a mistake in component 2's mean into one in means[2].
func (g gmm) blame(k int, err error) error {
	mistake, ok := errors.AsType[*blame.ArgumentError](err)
	if !ok {
		return err
	}
	name, _, _ := strings.Cut(strings.ReplaceAll(mistake.Path, ".", "["), "[")
	if g.isCommon(name) {
		return plugins.Invalid(name+"s", "%s", mistake.Problem)
	}
	return plugins.Invalid(fmt.Sprintf("%ss[%d]%s", strings.TrimSuffix(name, "s"), k, mistake.Path[len(name):]), "%s", mistake.Problem)
}
