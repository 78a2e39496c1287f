// Package gaussian owns the normal density: its scores, statistics and M-step, with the floors that keep it sound.
package gaussian

import (
	"cmp"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/gaussian/structure"
)

// Declaration is model "gaussian".
var Declaration = model.Declare[Arguments]("gaussian", "A normal density, whose mean may depend on covariates and earlier rows. Its parameters are mean, covariance and any lags.")

// The commonest covariances have plain names.
const (
	Full      = "full"
	Diagonal  = "diagonal"
	Spherical = "spherical"
	Tied      = "tied"
)

var structureNames = map[string]string{Full: "VVV", Diagonal: "VVI", Spherical: "VII", Tied: "EEE"}

// Arguments are those of a Gaussian.
type Arguments struct {
	Covariance    string   `baum:"covariance" default:"full" choices:"full diagonal spherical tied EII VII EEI VEI EVI VVI EEE VEE EVE VVE EEV VEV EVV VVV" help:"A matrix, a vector, a number, or one matrix that components, states or classes share. Three letters say whether their volume, shape and axes are Equal, Varying or the Identity."`
	VarianceFloor *float64 `baum:"variance_floor" range:"0 1e6" help:"The least variance in any direction, as a share of the features' overall variances. The default is the data's own resolution, with shrinkage for classes that have few rows; 0 gives textbook maximum likelihood."`
	MeanOn        []string `baum:"mean_on" help:"Covariates on which the mean depends linearly. The mean is then an object of coefficients."`
	Lags          int      `baum:"lags" range:"0 500" help:"How many earlier rows of the sequence the mean depends on. Each sequence's first rows are conditioned on, and mean is the intercept."`
	Shared        []string `baum:"shared" help:"Those of mean, lags and covariance that are common to all components, states or classes."`
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	names := []string{"mean", "lags", "covariance"}
	for _, name := range a.Shared {
		if !slices.Contains(names, name) {
			return plugins.Invalid("shared", "names %q, which is not mean, lags or covariance.%s", name, blame.Suggest(name, names))
		}
	}
	if a.shares("lags") && a.Lags == 0 {
		return plugins.Invalid("shared", "names lags, but the model has none; set lags")
	}
	return nil
}

func (a *Arguments) shares(name string) bool { return slices.Contains(a.Shared, name) }

func (a *Arguments) structure(width int) structure.Structure {
	s := structure.Named(cmp.Or(structureNames[a.Covariance], a.Covariance), width)
	if a.shares("covariance") {
		return s.All(structure.Equal)
	}
	return s
}

// IsSpherical reports whether a covariance is written as one number.
func (a *Arguments) IsSpherical() bool { return a.structure(0).Shape == structure.Identity }

// Shares implements [spec.Sharer].
func (a *Arguments) Shares() bool { return len(a.Shared) > 0 || a.structure(0).Has(structure.Equal) }

// Covariates implements [spec.Conditioner].
func (a *Arguments) Covariates(features []data.Feature) []data.Covariate {
	return append(data.Named(a.MeanOn...), data.Lagged(features, a.Lags)...)
}

// Width implements [spec.Sizer].
func (a *Arguments) Width(parameters map[string]any) int {
	mean := parameters["mean"]
	if coefficients, ok := mean.(map[string]any); ok {
		mean = coefficients[design.Intercept]
	}
	return cmp.Or(parameter.Depth(mean), parameter.Depth(parameters["covariance"]), parameter.Depth(parameters["lags"]))
}
