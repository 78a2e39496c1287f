package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
)

var models = []string{"classifier", "mixture", "gmm", "hmm", "regression", "autoregression", "network"}

// A plan is the analysis, as the templates need it.
type plan struct {
	Parts      []part
	Derived    []argument // every feature's expression, if any has one
	Gaps       []string   // the covariates that have some
	Covariance string
	Sizes      []int

	Chain    bool // The model is an HMM, or a network of them.
	Discrete bool // Its one feature is symbols.
	Classify bool // Each class gets a model.
	Tagged   bool // The label names each row's state.
	Compare  bool // The label only judges the groups.
	Follows  bool // The densities follow the covariates; otherwise the weights or transitions do.
	Quick    bool // A search for the best start would take long.
	Errors   bool // Standard errors are cheap, and the fit is close enough for them.

	Classes, Units int
	OneSeries      bool
}

// A part is the features that have one type of density.
type part struct {
	Density, Link string
	Features      []string
	Whole         bool // No feature has fractions.
}

// Separate reports whether the density takes one feature at a time.
func (p part) Separate() bool { return p.Density == "categorical" || p.Density == "zero_inflated" }

// regresses reports whether the covariates are for the features' own densities.
func (d *draft) regresses() bool {
	if d.Model != "" {
		return len(d.Covariates) > 0 && slices.Contains([]string{"regression", "autoregression", "classifier"}, d.Model)
	}
	answers := !slices.ContainsFunc(d.with(feature), func(c *column) bool { return !c.hasLevels() })
	return len(d.Covariates) > 0 && !d.serial() && (!answers || len(d.Features) == 1 && !d.the(feature).text)
}

// design settles the analysis, for the data as the pipeline will read it.
func (d *draft) design(set *data.Set) error {
	d.Follows = d.regresses()
	sequential := set.Starts != nil || d.Order != ""
	if err := d.settleModel(sequential); err != nil {
		return err
	}
	d.Chain = slices.Contains([]string{"hmm", "autoregression", "network"}, d.Model) || d.Model == "classifier" && sequential
	d.OneSeries = d.Chain && set.Sequences() == 1
	d.Units = set.Units()
	if d.OneSeries { // It is split in time.
		d.Sequence = ""
		d.Units = set.Rows()
	}
	if d.Label != "" {
		d.Classes = len(set.Classes())
		d.Compare = d.Model == "network" || !d.given("label") && (d.Model == "mixture" || d.Model == "gmm")
		d.Tagged = !d.Compare && d.Chain && data.Varies(set.AsSequences(), set.Label) >= 0
		d.Classify = !d.Compare && !d.Tagged
	}
	d.divide(set)
	d.size(set)
	if d.Follows && !slices.ContainsFunc(d.Parts, func(p part) bool { return p.Link != "" }) {
		return errors.New("no feature has a density that can follow covariates; --model mixture makes the groups' shares follow them")
	}
	return nil
}

func (d *draft) settleModel(sequential bool) error {
	switch {
	case d.Transcript != "" && cmp.Or(d.Model, "network") != "network":
		return fmt.Errorf("a transcript trains a network, but --model is %s", d.Model)
	case d.Transcript != "" && len(d.Covariates) > 0:
		return errors.New("a network takes no --covariates")
	case d.Transcript != "":
		d.Model = "network"
	case d.Model == "network":
		return errors.New("a network learns from what was said; name that column with --transcript")
	case d.Model == "classifier" && d.Label == "":
		return errors.New("no column looks like a class; name one with --label")
	case d.Model == "regression" && len(d.Covariates) == 0:
		return errors.New("no column is left to explain the response; name some with --covariates")
	case d.Model != "":
	case sequential:
		d.Model = "hmm"
	case d.Label != "":
		d.Model = "classifier"
	case d.Follows:
		d.Model = "regression"
	default:
		d.Model = "mixture"
	}
	return nil
}

// divide gathers the features by their densities.
func (d *draft) divide(set *data.Set) {
	names := data.FeatureNames(set.Features)
	features := d.with(feature)
	derives := slices.ContainsFunc(features, func(c *column) bool { return c.expression != "" })
	for _, c := range features {
		own := []string{c.name + c.suffix}
		if c.cells == nil {
			own = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, c.name+"[") })
		}
		for _, name := range own {
			d.addToPart(c.density, name, c.whole)
			if derives {
				d.Derived = append(d.Derived, argument{name, cmp.Or(c.expression, "row["+literal(name)+"]")})
			}
		}
	}
	if d.Format == "wav" {
		d.addToPart("gaussian", "sound", false)
	} else if d.Parts == nil {
		for _, name := range names {
			d.addToPart("categorical", name, true)
		}
	}
	d.Discrete = d.Chain && len(names) == 1 && d.Parts[0].Density == "categorical" && d.Model != "network"
	d.Gaps = namesOf(where(d.with(covariate), func(c *column) bool { return !c.complete() }))
}

func (d *draft) addToPart(density, feature string, whole bool) {
	i := slices.IndexFunc(d.Parts, func(p part) bool { return p.Density == density })
	if i < 0 {
		i = len(d.Parts)
		d.Parts = append(d.Parts, part{Density: density, Whole: true})
		if d.Follows {
			d.Parts[i].Link = links[density]
		}
	}
	d.Parts[i].Features = append(d.Parts[i].Features, feature)
	d.Parts[i].Whole = d.Parts[i].Whole && whole
}
