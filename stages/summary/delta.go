package summary

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// z is the normal quantile of a 95% interval.
const z = 1.959963984540054

// Why an estimate has no standard error.
const (
	fixed        = "fixed"
	onBoundary   = "boundary"
	undetermined = "undetermined"
)

// An uncertainty is that of one parameter. With a note, its numbers are NaN.
type uncertainty struct {
	standardError, lower, upper float64
	note                        string
}

// delta is the delta method: a parameter θ with the slope J along the free numbers has the variance JᵀI⁻¹J. It gives
// one uncertainty for each of the numbers in the surface's parameters, about the fit x.
func (o *information) delta(x, estimates []float64) ([]uncertainty, error) {
	slopes, err := o.jacobian(len(estimates))
	if err != nil {
		return nil, err
	}
	all := make([]uncertainty, len(estimates))
	for p, slope := range slopes {
		along := o.solve(slope)
		standardError := math.Sqrt(floats.Dot(slope, along))
		if note := o.doubt(slope, standardError); note != "" {
			all[p] = uncertainty{math.NaN(), math.NaN(), math.NaN(), note}
			continue
		}
		// The interval is a line through the free numbers, on which θ changes fastest. So it keeps to θ's range, and for
		// a probability or a variance it is the usual one, of log-odds or logs.
		end := func(side float64) float64 {
			moved := slices.Clone(x)
			floats.AddScaled(moved, side*z/standardError, along)
			if o.Set(moved) == nil {
				if value := numbers(o.parameters())[p]; side*(value-estimates[p]) > 0 {
					return value
				}
			}
			return estimates[p] + side*z*standardError // An angle has gone round.
		}
		all[p] = uncertainty{standardError: standardError, lower: end(-1), upper: end(1)}
	}
	return all, nil
}

// jacobian gives the slope of each parameter along the free numbers.
func (o *information) jacobian(count int) ([][]float64, error) {
	const step = 1e-3
	slopes := make([][]float64, count)
	for p := range slopes {
		slopes[p] = make([]float64, len(o.centre))
	}
	for i := range o.centre {
		down, err := o.move(o.centre, i, -step)
		if err != nil {
			return nil, err
		}
		below := numbers(o.parameters())
		up, err := o.move(o.centre, i, step)
		if err != nil {
			return nil, err
		}
		for p, above := range numbers(o.parameters()) {
			if up > down {
				slopes[p][i] = (above - below[p]) / (up - down)
			}
		}
	}
	return slopes, nil
}

// doubt says why a parameter with some slope has no standard error, or gives "".
func (o *information) doubt(slope []float64, standardError float64) string {
	length := 0.0
	for i, scale := range o.scales {
		if scale == 0 && math.Abs(slope[i]) > standardError { // It owes more to a boundary than to all else.
			return onBoundary
		}
		length = math.Hypot(length, slope[i]*scale)
	}
	for _, direction := range o.directions[:o.flat] {
		if math.Abs(floats.Dot(slope, direction)) > 1e-3*length {
			return undetermined
		}
	}
	if standardError == 0 {
		return fixed
	}
	return ""
}

// numbers lists those in a tree.
func numbers(tree any) (all []float64) {
	replaced(tree, func(v float64) float64 {
		all = append(all, v)
		return v
	})
	return all
}

// replaced copies a tree with each number replaced, in a fixed order.
func replaced(tree any, replace func(float64) float64) any {
	switch v := tree.(type) {
	case float64:
		return replace(v)
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			object[key] = replaced(v[key], replace)
		}
		return object
	}
	items, isList := trees.Items(tree)
	if !isList {
		return tree
	}
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = replaced(item, replace)
	}
	return list
}
