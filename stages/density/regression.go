package density

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A response is a density of one feature, whose location is linear in some covariates on the scale of a link: the log,
// or the log-odds. It may have one more parameter, a positive dispersion.
type response struct {
	location string
	link     parameter.Link
	on       []string
	trials   trials
	tabled   bool // It is of counts, which can be looked up if there are no covariates.

	dispersion  string  // empty if there is none
	least, most float64 // that training gives it
	collapses   bool    // At its most, the density is a spike.

	// start gives both parameters from some rows' moments. With trials, the mean is that of one.
	start func(mean, variance float64) (location, dispersion float64)
	curve func(dispersion float64) curve
}

// A curve is a response at some dispersion.
type curve interface {
	// open readies a line, for any dispersion: it sets x, what is present, and the base.
	open(l *line)
	// score gives the log-densities at the linear predictors η, without the base. They and the slopes must be finite.
	score(l *line, eta []float64) []float64
	slopes(l *line, eta []float64) slopes
	law(o outcome) law.Law
	draw(o outcome, random *rand.Rand) float64
}

// An outcome is what a row expects of a feature: exp(η) of its linear predictor η, and its trials.
type outcome struct{ exp, trials float64 }

// largestEta keeps exp(η), and products of two such, within a float64.
const largestEta = 300

// A regression is a bank of responses. Each feature of each member is a cell, with parameters of its own.
type regression struct {
	model.Shape
	response
	shared       []string
	trialsAt     int // among the covariates, or -1
	coefficients *design.Coefficients
	locations    []float64 // by cell; nil with covariates
	dispersions  []float64
	curves       []curve
	table        func() *countTable // made when first asked for, after each change
}

func newRegression(shape model.Shape, sharing model.Sharing, r response) (model.Bank, error) {
	d, err := shape.Design(r.location+"_on", data.Named(r.on...))
	if err == nil {
		err = shape.Fits(shape.Width() * d.Len() * d.Len())
	}
	if err != nil {
		return nil, err
	}
	cells := shape.Size * shape.Width()
	b := &regression{
		Shape: shape, response: r, shared: sharing.Shared, trialsAt: -1, coefficients: d.NewCoefficients(cells),
		dispersions: slices.Repeat([]float64{1}, cells), curves: slices.Repeat([]curve{r.curve(1)}, cells),
	}
	b.changed()
	if len(r.on) == 0 {
		b.locations = slices.Repeat([]float64{r.link.Bound(0)}, cells)
	}
	if name := r.trials.covariate; name != "" {
		b.trialsAt = data.Covariate{Name: name}.In(shape.Covariates)
		if b.trialsAt < 0 || len(shape.Covariates[b.trialsAt].Levels) > 0 {
			return nil, fmt.Errorf("trials names %q, which must be a covariate of numbers", name)
		}
	}
	return b, nil
}

func (b *regression) changed() { b.table = sync.OnceValue(b.tabulate) }

// setLocation makes a cell's location the same for all covariates.
func (b *regression) setLocation(cell int, location float64) {
	b.changed()
	if b.locations != nil {
		b.locations[cell] = location
	}
	b.coefficients.SetConstant(cell, clamp(b.link.Free(location), -largestEta, largestEta))
}

// settle follows a change of a cell's coefficients, and hands them to the cells that share them.
func (b *regression) settle(cells []int) {
	if b.locations != nil {
		location := b.link.Bound(b.coefficients.Standard.At(cells[0], 0))
		for _, cell := range cells {
			b.setLocation(cell, location)
		}
		return
	}
	for _, cell := range cells[1:] {
		b.coefficients.Copy(cell, cells[0])
	}
}

func (b *regression) setDispersion(cells []int, dispersion float64) {
	b.changed()
	curve := b.curve(dispersion)
	for _, cell := range cells {
		b.dispersions[cell], b.curves[cell] = dispersion, curve
	}
}

// siblings returns the members that have a parameter in common with one.
func (b *regression) siblings(name string, k int) (first, end int) {
	if !slices.Contains(b.shared, name) {
		return k, k + 1
	}
	first = k - k%b.Siblings
	return first, first + b.Siblings
}

// tied lists the cells that have a parameter in common with one, which comes first.
func (b *regression) tied(name string, cell int) []int {
	cells := []int{cell}
	first, end := b.siblings(name, cell/b.Width())
	for k := first; k < end; k++ {
		if other := k*b.Width() + cell%b.Width(); other != cell {
			cells = append(cells, other)
		}
	}
	return cells
}

func (b *regression) Parameters(k int) map[string]any {
	first, width := k*b.Width(), b.Width()
	parameters := map[string]any{b.location: b.coefficients.Tree(first, width)}
	if b.locations != nil {
		parameters[b.location] = slices.Clone(b.locations[first:][:width])
	}
	if b.dispersion != "" {
		parameters[b.dispersion] = slices.Clone(b.dispersions[first:][:width])
	}
	return parameters
}

func (b *regression) SetParameters(k int, given map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var err error
		switch {
		case given[name] == nil:
		case name == b.location:
			err = b.giveLocations(k, given[name])
		case name == b.dispersion:
			err = b.eachGiven(k, name, given[name], 1e-100, 1e100, b.setDispersion)
		default:
			err = plugins.Invalid(name, "is not a parameter of this density.%s", blame.Suggest(name, slices.Sorted(maps.Keys(b.Parameters(k)))))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// giveLocations also takes plain values for a location that follows covariates, as those of all covariates.
func (b *regression) giveLocations(k int, tree any) error {
	if _, isList := trees.Items(tree); isList || b.locations != nil {
		return b.eachGiven(k, b.location, tree, 0, math.Ceil(b.link.Bound(math.Inf(1))), func(cells []int, location float64) {
			for _, cell := range cells {
				b.setLocation(cell, location)
			}
		})
	}
	err := b.coefficients.Give(tree, b.location, k*b.Width(), b.Width())
	for d := range b.Width() {
		b.settle(b.tied(b.location, k*b.Width()+d))
	}
	return err
}

// eachGiven checks a list with a number for each feature, and hands each to the cells that it is for.
func (b *regression) eachGiven(k int, name string, tree any, least, most float64, set func(cells []int, value float64)) error {
	values, _ := trees.Of(tree).([]float64)
	if len(values) != b.Width() {
		return plugins.Invalid(name, "must be a list of %d numbers, not %s", b.Width(), trees.Brief(tree))
	}
	if err := within(name, values, least, most); err != nil {
		return err
	}
	for d, value := range values {
		set(b.tied(name, k*b.Width()+d), value)
	}
	return nil
}

func (b *regression) trialsOf(covariates []float64) float64 {
	if b.trialsAt >= 0 && covariates != nil {
		return covariates[b.trialsAt]
	}
	return max(1, b.trials.number)
}

// expect returns a cell's outcome at some covariates.
func (b *regression) expect(cell int, covariates []float64) outcome {
	eta := clamp(b.coefficients.Predict(cell, b.coefficients.Row(nil, covariates)), -largestEta, largestEta)
	return outcome{exp: math.Exp(eta), trials: b.trialsOf(covariates)}
}

// Law implements [describe.Lawful].
func (b *regression) Law(k, feature int, at describe.At) (law.Law, error) {
	cell := k*b.Width() + feature
	return b.curves[cell].law(b.expect(cell, at.Given())), nil
}

// DrawGiven implements [estimator.ConditionalDrawer].
func (b *regression) DrawGiven(k int, random *rand.Rand, given estimator.Given, values []float64, _ []int64) error {
	for i := range values {
		cell := k*b.Width() + i%b.Width()
		o := b.expect(cell, given.At(i/b.Width()))
		if !isCount(o.trials) {
			return fmt.Errorf("%v in column %q is no number of trials", o.trials, b.trials.covariate)
		}
		values[i] = b.curves[cell].draw(o, random)
	}
	return nil
}
