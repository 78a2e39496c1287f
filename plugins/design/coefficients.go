package design

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Coefficients are those of several linear predictors on one design, a row for each.
type Coefficients struct {
	*Design
	// Standard is for the standardized terms: its product with what Load gives is the predictors. Whoever changes a row
	// then calls Settle.
	Standard kernel.Matrix
	own      kernel.Matrix
	void     []bool
}

// NewCoefficients returns rows of zeros.
func (d *Design) NewCoefficients(rows int) *Coefficients {
	zeros := func() kernel.Matrix { return kernel.Dense(make([]float64, rows*d.Len()), rows, d.Len()) }
	return &Coefficients{d, zeros(), zeros(), make([]bool, rows)}
}

// Settle rounds a row to what its coefficients in the covariates' own units give, so that those restore every bit.
func (c *Coefficients) Settle(row int) {
	c.ToOwnUnits(c.own.Row(row), c.Standard.Row(row))
	c.ToStandard(c.Standard.Row(row), c.own.Row(row))
}

// Void says that a row has no meaning, so that users see nulls for it.
func (c *Coefficients) Void(row int) { c.void[row] = true }

// Block gives some rows' standardized coefficients as a block of a vector.
func (c *Coefficients) Block(rows []int, gradient func(dst, statistics []float64)) parameter.Block {
	const most = 1e12
	return parameter.Block{
		Size: len(rows) * c.Len(), Gradient: gradient,
		Get: func(x []float64) {
			for i, row := range rows {
				copy(x[i*c.Len():], c.Standard.Row(row))
			}
		},
		Set: func(x []float64) error {
			for i, row := range rows {
				for term := range c.Len() {
					c.Standard.Set(row, term, max(-most, min(most, x[i*c.Len()+term])))
				}
				c.Settle(row)
			}
			return nil
		},
	}
}

// Copy gives a row the coefficients of another.
func (c *Coefficients) Copy(row, from int) {
	copy(c.Standard.Row(row), c.Standard.Row(from))
	copy(c.own.Row(row), c.own.Row(from))
}

// SetConstant makes a predictor the same for all covariates.
func (c *Coefficients) SetConstant(row int, value float64) {
	clear(c.Standard.Row(row))
	c.Standard.Set(row, 0, value)
	c.Settle(row)
}

// Predict returns a predictor at the terms of one row, as Row gives them.
func (c *Coefficients) Predict(row int, terms []float64) float64 {
	return kernel.WeightedSum(c.Standard.Row(row), terms)
}

// Tree returns some rows as a parameter: an object with an entry for each term. Each entry lists the rows from first
// on, in lists nested to the given lengths.
func (c *Coefficients) Tree(first int, lengths ...int) map[string]any {
	object := map[string]any{}
	for term, name := range c.Names() {
		object[name] = c.entry(term, first, lengths)
	}
	return object
}

func (c *Coefficients) entry(term, first int, lengths []int) any {
	if len(lengths) == 0 && c.void[first] {
		return nil
	}
	if len(lengths) == 0 {
		return c.own.At(first, term)
	}
	items := make([]any, lengths[0])
	for i := range items {
		items[i] = c.entry(term, first+i*product(lengths[1:]), lengths[1:])
	}
	return trees.List(items)
}

// Give is the inverse of Tree. It checks and sets the terms that it is given, and does nothing for nil.
func (c *Coefficients) Give(tree any, path string, first int, lengths ...int) error {
	object, isObject := tree.(map[string]any)
	if !isObject && tree != nil {
		return blame.Invalid(path, "depends on covariates, so it must be an object with %s, not %s", blame.Some(c.Names()), trees.Brief(tree))
	}
	names := c.Names()
	for _, name := range slices.Sorted(maps.Keys(object)) {
		term := slices.Index(names, name)
		if term < 0 {
			return blame.Invalid(path, "has %q, which is not one of its terms.%s", name, blame.Suggest(name, names))
		}
		if err := c.setEntry(object[name], path+"."+name, term, first, lengths); err != nil {
			return err
		}
	}
	for row := first; row < first+product(lengths); row++ {
		c.ToStandard(c.Standard.Row(row), c.own.Row(row))
	}
	return nil
}

func (c *Coefficients) setEntry(tree any, path string, term, first int, lengths []int) error {
	if len(lengths) == 0 && c.void[first] {
		return nil
	}
	if len(lengths) == 0 {
		number, ok := tree.(float64)
		if !ok || !(math.Abs(number) <= 1e200) {
			return blame.Invalid(path, "must be a finite number, not %s", trees.Brief(tree))
		}
		c.own.Set(first, term, number)
		return nil
	}
	items, _ := trees.Items(tree)
	if len(items) != lengths[0] {
		return blame.Invalid(path, "must be a list of %d, not %s", lengths[0], trees.Brief(tree))
	}
	for i, item := range items {
		if err := c.setEntry(item, fmt.Sprintf("%s[%d]", path, i), term, first+i*product(lengths[1:]), lengths[1:]); err != nil {
			return err
		}
	}
	return nil
}

func product(lengths []int) int {
	total := 1
	for _, length := range lengths {
		total *= length
	}
	return total
}
