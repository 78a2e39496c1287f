package parameter

import "math"

// A Link maps a number in a range to an unconstrained one, and back.
type Link struct{ Free, Bound func(float64) float64 }

// Identity is the link of a number that may be anything, and that matters on some scale.
func Identity(scale float64) Link {
	return Link{func(v float64) float64 { return v / scale }, func(x float64) float64 { return x * scale }}
}

// Log is the link of a positive number, which training keeps from least to most.
func Log(least, most float64) Link {
	return Link{math.Log, func(x float64) float64 { return max(least, min(most, math.Exp(x))) }}
}

// Logit is the link of a probability, which training keeps some margin away from 0 and 1.
func Logit(margin float64) Link {
	return Link{
		func(p float64) float64 { return math.Log(p / (1 - p)) },
		func(x float64) float64 { return max(margin, min(1-margin, 1/(1+math.Exp(-x)))) },
	}
}

// Angle is the link of an angle between −π and π. It does not jump within half a turn of a centre.
func Angle(centre float64) Link {
	return Link{
		func(v float64) float64 { return centre + math.Remainder(v-centre, 2*math.Pi) },
		func(x float64) float64 { return math.Remainder(x, 2*math.Pi) },
	}
}

// A Number is one parameter, with its link.
type Number struct {
	Value *float64
	Link
	Parameter string // that it is part of, if it says
}

// Named says which parameter some numbers are part of.
func Named(parameter string, numbers ...Number) []Number {
	for i := range numbers {
		numbers[i].Parameter = parameter
	}
	return numbers
}

// Of gives one number the link.
func (l Link) Of(value *float64) Number { return Number{Value: value, Link: l} }

// Each gives each of some numbers the link.
func (l Link) Each(values []float64) []Number {
	numbers := make([]Number, len(values))
	for i := range values {
		numbers[i] = l.Of(&values[i])
	}
	return numbers
}
