package formula

import (
	"errors"
	"math"
)

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// apply passes on a value that does not exist, and else one that is missing.
func apply(f func(x, y float64) float64, left, right term) term {
	return term{number, func(row int) float64 {
		x, y := left.at(row), right.at(row)
		if isFinite(x) && isFinite(y) {
			if result := f(x, y); !math.IsNaN(result) {
				return result
			}
		} else if !math.IsInf(x, 0) && !math.IsInf(y, 0) {
			return math.NaN()
		}
		return math.Inf(1)
	}}
}

// common is the one kind that some terms have, nulls aside.
func common(terms ...term) (kind, error) {
	found := null
	for _, t := range terms {
		if found != null && t.kind != null && t.kind != found {
			return null, errors.New("it sets text beside a number; check the quotes, and the column's cells")
		}
		found = max(found, t.kind)
	}
	return found, nil
}

// compare asks whether a value is missing if the other side is null itself.
func compare(left, right term, equal bool) (term, error) {
	if left.kind == null || right.kind == null {
		return term{number, func(row int) float64 {
			return truth((math.IsNaN(left.at(row)) && math.IsNaN(right.at(row))) == equal)
		}}, nil
	}
	_, err := common(left, right)
	return apply(func(x, y float64) float64 { return truth((x == y) == equal) }, left, right), err
}

// connect is "or" if true settles it and "and" if false does, even beside a missing value.
func connect(left, right term, settles bool) term {
	return term{number, func(row int) float64 {
		result := truth(!settles)
		for _, side := range []term{left, right} {
			switch x := side.at(row); {
			case !isFinite(x):
				result = math.Max(result, math.Abs(x)) // An infinity wins over NaN.
			case (x != 0) == settles:
				return truth(settles)
			}
		}
		return result
	}}
}

func choose(condition, yes, no term) (term, error) {
	if condition.kind == text {
		return term{}, errors.New("its condition is text, not true or false")
	}
	k, err := common(yes, no)
	return term{k, func(row int) float64 {
		switch holds := condition.at(row); {
		case !isFinite(holds):
			return holds
		case holds != 0:
			return yes.at(row)
		}
		return no.at(row)
	}}, err
}

func coalesce(terms []term) (term, error) {
	k, err := common(terms...)
	return term{k, func(row int) float64 {
		for _, t := range terms {
			if value := t.at(row); !math.IsNaN(value) {
				return value
			}
		}
		return math.NaN()
	}}, err
}
