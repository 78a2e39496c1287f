package data

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/spelling"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Conform returns the set with the wanted features, matched by name, in the wanted units and coded by the wanted
// symbols. It copies no value if the set has them already.
func (s *Set) Conform(ctx context.Context, wanted []Feature) (*Set, error) {
	names, same := FeatureNames(s.Features), len(wanted) == len(s.Features)
	var spelt []int
	for _, want := range wanted {
		if want.Numbered() {
			continue
		}
		if d := Match(want.Name, names); d >= 0 && s.spelling(d) != nil {
			spelt = append(spelt, d)
		}
	}
	s = s.asText(spelt...)
	from, coders := make([]int, len(wanted)), make([]coder, len(wanted))
	for d, want := range wanted {
		from[d] = d
		if d >= len(names) || names[d] != want.Name {
			from[d] = Match(want.Name, names)
		}
		if from[d] < 0 {
			return nil, fmt.Errorf("the model needs the feature %q, which the data lacks.%s", want.Name, blame.Suggest(want.Name, names))
		}
		have := s.Features[from[d]]
		if len(have.Symbols) > 0 && len(want.Symbols) == 0 {
			return nil, fmt.Errorf("the feature %q holds text, such as %q, where numbers are needed; leave it out of features", have.Name, have.Symbols[0])
		}
		var err error
		if coders[d], err = newCoder(have, want); err != nil {
			return nil, err
		}
		same = same && from[d] == d && (coders[d] == nil || len(want.Symbols) > 0 && s.coded(d, have, want))
	}
	if same {
		conformed := *s
		conformed.Features = wanted
		return &conformed, nil
	}
	conformed := s.Recast(wanted)
	return conformed, parallel.Ranges(ctx, s.Rows(), 1<<14, func(first, end int) error {
		for row := first; row < end; row++ {
			in, out := s.Row(row), conformed.Row(row)
			for d, code := range coders {
				if out[d] = in[from[d]]; code == nil || math.IsNaN(out[d]) {
					continue
				}
				if out[d] = code(out[d]); out[d] < 0 && len(wanted[d].Symbols) > 0 {
					return fmt.Errorf("%s: %q in column %q is not in the model's alphabet (%s)", s.Place(row),
						s.Features[from[d]].Symbol(in[from[d]]), wanted[d].Name, blame.Some(wanted[d].Symbols))
				}
			}
		}
		return nil
	})
}

// Symbol returns a value of the feature as text.
func (f Feature) Symbol(value float64) string {
	if len(f.Symbols) > 0 {
		return f.Symbols[int(value)]
	}
	return trees.FormatNumber(value)
}

// Coder returns a function that gives a symbol's index in the feature's alphabet, or -1. In an open alphabet, that of
// a new symbol is the best of the stand-ins that its spelling has, or else the last.
func (f Feature) Coder() func(symbol string) int {
	codes := newLexicon(f.Symbols)
	spelt := f.Open && slices.ContainsFunc(f.Symbols, spelling.IsClass)
	return func(symbol string) int {
		code, known := codes.find(symbol)
		switch {
		case known:
			return code
		case !f.Open:
			return -1
		case spelt:
			for _, standIn := range spelling.StandIns(symbol) {
				if code, known := codes.exact[standIn]; known {
					return code
				}
			}
		}
		return len(f.Symbols) - 1
	}
}

// A coder gives a value's index in the wanted symbols, or -1. For a feature of numbers, it gives the value in the wanted unit.
type coder func(value float64) float64

func newCoder(have, want Feature) (coder, error) {
	if len(want.Symbols) == 0 {
		return newConverter(have, want)
	}
	code := want.Coder()
	lookUp := func(value float64) float64 { return float64(code(have.Symbol(value))) }
	// Text is coded by small whole numbers, and symbols that are numbers mostly are such.
	quick := make([]float64, len(have.Symbols))
	if len(quick) == 0 {
		quick = make([]float64, len(want.Symbols)+1)
	}
	for i := range quick {
		quick[i] = lookUp(float64(i))
	}
	return func(value float64) float64 {
		if i := int(value); float64(i) == value && i >= 0 && i < len(quick) {
			return quick[i]
		}
		return lookUp(value)
	}, nil
}

// coded reports whether a feature's values are the wanted codes as they stand.
func (s *Set) coded(d int, have, want Feature) bool {
	if len(have.Symbols) > 0 {
		return len(have.Symbols) <= len(want.Symbols) && slices.Equal(have.Symbols, want.Symbols[:len(have.Symbols)])
	}
	count := 0
	for count < len(want.Symbols) && want.Symbols[count] == strconv.Itoa(count) {
		count++
	}
	values, width := s.Values, len(s.Features)
	for row := range s.Rows() {
		v := values[s.Stored(row)*width+d]
		if code := int(v); (float64(code) != v || uint(code) >= uint(count)) && !math.IsNaN(v) {
			return false
		}
	}
	return true
}

// Symbols lists the values that a feature takes, in order. It gives nil for more than most.
func (s *Set) Symbols(d, most int) []string {
	if s.spelling(d) != nil {
		s = s.asText(d)
	}
	seen, last := map[float64]bool{}, math.NaN()
	var values []float64
	for row := range s.Rows() {
		if v := s.Row(row)[d]; v != last && !math.IsNaN(v) && !seen[v] {
			if len(values) == most {
				return nil
			}
			seen[v], values, last = true, append(values, v), v
		}
	}
	slices.Sort(values)
	symbols := make([]string, len(values))
	for i, v := range values {
		symbols[i] = s.Features[d].Symbol(v)
	}
	return symbols
}

// SymbolWeights sums the weights of the rows that have each symbol of a feature.
func (s *Set) SymbolWeights(d int) []float64 {
	weights := make([]float64, len(s.Features[d].Symbols))
	for row := range s.Rows() {
		if code := s.Row(row)[d]; !math.IsNaN(code) {
			weights[int(code)] += s.Weight(row)
		}
	}
	return weights
}

// Numerals names the numbers from 0 to count−1.
func Numerals(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}
