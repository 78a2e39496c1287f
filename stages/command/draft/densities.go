package draft

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// links names, for each density that --density takes, the argument that makes it follow covariates, if it has one.
var links = map[string]string{
	"gaussian": "mean_on", "gamma": "mean_on", "negative_binomial": "mean_on", "poisson": "rate_on", "weibull": "scale_on",
	"bernoulli": "probability_on", "zero_inflated": "mean_on",
	"categorical": "", "lognormal": "", "beta": "", "von_mises": "", "student_t": "",
}

// fits gives a feature its density, and adds the reason to that for its role.
func (c *column) fits(density, why string) {
	c.density = density
	c.why = strings.TrimPrefix(c.why+"; "+why, "; ")
}

func (d *draft) pickDensities() error {
	if err := d.findPrices(); err != nil {
		return err
	}
	if err := d.obeyDensities(); err != nil {
		return err
	}
	features := d.with(feature)
	d.Features = namesOf(features)
	for i, c := range features {
		const reach = 16 // Columns that belong together stand together, and all pairs would take too long.
		neighbours := features[max(0, i-reach):min(len(features), i+reach+1)]
		if c.density == "" {
			c.fits(d.densityOf(c, neighbours))
		}
		if c.density == "von_mises" && max(-c.least, c.most) > 2*math.Pi {
			c.expression = fmt.Sprintf("row[%s] * %v / 180", literal(c.name), math.Pi)
		}
		if c.density == "categorical" && c.numeric() || c.stray != "" {
			d.Symbols = append(d.Symbols, c.name)
		}
	}
	if lone := features[0]; len(features) == 1 && lone.text && !lone.hasLevels() && !d.serial() {
		d.Tokens = "characters"
		lone.why = "each cell is a sequence of characters"
	}
	return nil
}

func (d *draft) obeyDensities() error {
	for _, choice := range d.densities {
		at := strings.LastIndex(choice, "=")
		density := choice[at+1:]
		if _, known := links[density]; !known || at < 0 {
			return fmt.Errorf("--density is %q, and must be a column, = and one of %s", choice, strings.Join(slices.Sorted(maps.Keys(links)), ", "))
		}
		picked, err := d.pick("density", choice[:at])
		if err != nil {
			return err
		}
		picked = where(picked, func(c *column) bool { return c.role == feature })
		if len(picked) == 0 {
			return fmt.Errorf("--density names %q, which is no feature; list it in --features", choice[:at])
		}
		for _, c := range picked {
			if !supports(density, c) {
				return fmt.Errorf("--density gives %q the density %s, which cannot produce all its values", c.name, density)
			}
			c.fits(density, "--density")
		}
	}
	return nil
}

func supports(density string, c *column) bool {
	if c.text || c.cells == nil {
		return c.text == (density == "categorical")
	}
	switch density {
	case "bernoulli":
		return c.whole && c.least >= 0 && c.most <= 1
	case "poisson", "negative_binomial":
		return c.whole && c.least >= 0
	case "gamma", "lognormal", "weibull":
		return c.least > 0
	case "zero_inflated":
		return c.least >= 0
	case "beta":
		return c.least > 0 && c.most < 1
	case "von_mises":
		return c.least >= -360 && c.most <= 360
	}
	return true
}

// densityOf picks a feature's density, and says why.
func (d *draft) densityOf(c *column, neighbours []*column) (density, why string) {
	regression := d.regresses()
	switch {
	case c.text:
		return "categorical", "text"
	case !c.numeric():
		return "gaussian", "numbers"
	case d.Model == "gmm", d.Model == "autoregression":
		return "gaussian", "--model " + d.Model
	case supports("bernoulli", c):
		return "bernoulli", "only 0 and 1"
	case isAngle(c) && !regression:
		return "von_mises", "angles, whose two ends meet"
	case c.hasLevels() && !measured(c) && (c.least != 0 || c.distinct == 2) && !c.called(countName) && !regression:
		return "categorical", "a few codes"
	case isCount(c) && (c.called(countName) && len(c.words) > 1 || 2*c.zeros > c.present || !crowded(neighbours)):
		return countDensity(c)
	case supports("beta", c) && c.called(shareName) && !regression:
		return "beta", "shares, between 0 and 1"
	case c.least == 0 && c.zeros > 1 && 10*c.zeros >= c.present && !c.whole:
		return "zero_inflated", "positive numbers, and many zeros"
	case c.least < 0 || !(c.skewness > 1) || c.variance < c.mean*c.mean/4: // Far from 0, a gamma is as symmetric as a Gaussian.
		return "gaussian", "measurements"
	case crowded(neighbours) || !regression && moves(c, neighbours):
		return "gaussian", "skewed, but a Gaussian keeps the correlation with the others"
	case c.zeros > 0:
		return "zero_inflated", "positive and skewed, with zeros"
	}
	return "gamma", "positive and skewed"
}

// isAngle knows angles by a name and a range of over half a turn, or by a range of just one turn in radians.
func isAngle(c *column) bool {
	const slack = 1e-3 // for rounding
	span := c.most - c.least
	radians := c.least >= -2*math.Pi && c.most <= 2*math.Pi
	if c.called(angleName) {
		return radians && span > math.Pi && !c.whole || supports("von_mises", c) && span > 180
	}
	turn := c.least >= -math.Pi-slack && c.most <= math.Pi+slack || c.least >= 0 && radians
	uncovered := max(0.01, min(0.05, 8/float64(c.present)))
	return turn && span > (1-uncovered)*2*math.Pi && c.variance > 1.5 // A bell that happens to end there is narrower.
}

// isCount tells counts from measurements that were rounded. Counts are at least as spread as a Poisson's, lean to the
// right, and come near 0.
func isCount(c *column) bool {
	if !supports("poisson", c) || c.called(gaugeName) {
		return false
	}
	return c.called(countName) || c.variance > 0.7*c.mean && c.skewness > 0.2 && c.least <= min(10, c.mean/2)
}

// countDensity leaves a modest excess of variance for the groups or states to explain.
func countDensity(c *column) (density, why string) {
	const mostDispersion = 5
	if c.variance > mostDispersion*c.mean {
		return "negative_binomial", "counts, far more spread than a Poisson's"
	}
	return "poisson", "counts"
}

// measured reports whether numbers take more values than a rating scale has.
func measured(c *column) bool { return c.numeric() && c.distinct > 7 }

// crowded reports whether there are so many measurements that their covariance says more than their shapes.
func crowded(features []*column) bool { return len(where(features, measured)) > 8 }

// moves reports whether a feature is strongly correlated with another, which densities of their own would lose.
func moves(c *column, features []*column) bool {
	return slices.ContainsFunc(features, func(other *column) bool {
		return other != c && measured(other) && !isCount(other) && !isAngle(other) && math.Abs(c.correlation(other)) > 0.7
	})
}
