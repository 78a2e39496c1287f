// Package data owns data sets: rows of features with their sequences, labels and lineage, and the tables of results
// that stages make from them.
package data

import (
	"math"
	"sort"
	"sync"

	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// MostRows is the size of the largest data set.
const MostRows = math.MaxInt32

// A Set is a view of stored rows, which never change. The rows of a sequence are adjacent in it.
type Set struct {
	Features []Feature
	Values   []float64 // the stored rows, one after another; NaN is missing
	Gaps     bool      // A value may be missing.
	Index    []int32   // the stored row of each row; nil for all, in order
	Starts   []int32   // the first row of each sequence, then the row count; nil without sequences

	Covariates      []Covariate
	CovariateValues []float64 // of the stored rows, one after another

	Origin  *Origin
	Records []int32 // the origin's record of each stored row; nil if they are the same

	Lineage   []*Step
	Rate      float64 // samples a second, for sound
	Scrambled bool    // The rows are a random part of one long sequence.
	Tagged    bool    // The labels are states. Only the set that a model measures says so.

	digest func() string
}

// Seal gives a finished set the digest of its contents.
func (s Set) Seal() *Set {
	s.digest = sync.OnceValue(func() string {
		return s.withCovariates(trees.Digest(trees.Of(s.Features), trees.DigestOf(s.Values), s.shape()))
	})
	return &s
}

// WithDigest returns the set with the digest that it had in another process.
func (s Set) WithDigest(digest string) *Set {
	s.digest = func() string { return digest }
	return &s
}

// shape hashes all but the values.
func (s *Set) shape() string {
	return trees.Digest(trees.DigestOf(s.Index), trees.DigestOf(s.Starts), trees.DigestOf(s.Records),
		s.Origin.Digest()+s.Origin.LabelType, s.Origin.Label != "", trees.Of(s.Origin.Reading), trees.Of(s.Lineage), s.Rate, s.Scrambled)
}

// Noun implements [trees.Product].
func (*Set) Noun() string { return "data set" }

// Digest implements [trees.Product]. It leaves out the carried columns, which are read only on demand.
func (s *Set) Digest() string { return s.digest() }

// Rows counts the rows.
func (s *Set) Rows() int {
	if s.Index != nil {
		return len(s.Index)
	}
	return len(s.Values) / len(s.Features)
}

// Stored returns the place of a row among the stored ones.
func (s *Set) Stored(row int) int {
	if s.Index != nil {
		return int(s.Index[row])
	}
	return row
}

// Row returns a row's features.
func (s *Set) Row(row int) []float64 {
	width := len(s.Features)
	return s.Values[s.Stored(row)*width:][:width]
}

// Record returns the record of the origin from which a row derives.
func (s *Set) Record(row int) int {
	if s.Records != nil {
		return int(s.Records[s.Stored(row)])
	}
	return s.Stored(row)
}

// Label returns a row's index in the origin's classes, or -1.
func (s *Set) Label(row int) int {
	if s.Origin.Labels == nil {
		return -1
	}
	return int(s.Origin.Labels[s.Record(row)])
}

// Weight returns the number of copies that a row counts as.
func (s *Set) Weight(row int) float64 {
	if s.Origin.Weights == nil {
		return 1
	}
	return s.Origin.Weights[s.Record(row)]
}

// TotalWeight counts the rows, each as often as its weight says.
func (s *Set) TotalWeight() float64 {
	if s.Origin.Weights == nil {
		return float64(s.Rows())
	}
	total := 0.0
	for row := range s.Rows() {
		total += s.Weight(row)
	}
	return total
}

// Sequences counts the sequences. A set without any is one.
func (s *Set) Sequences() int { return max(1, len(s.Starts)-1) }

// Sequence returns the rows of a sequence.
func (s *Set) Sequence(i int) (first, end int) {
	if s.Starts == nil {
		return 0, s.Rows()
	}
	return int(s.Starts[i]), int(s.Starts[i+1])
}

// AsSequences returns the set with sequences: its own, or else all its rows as one.
func (s *Set) AsSequences() *Set {
	whole := *s
	if whole.Starts == nil {
		whole.Starts = []int32{0, int32(s.Rows())}
	}
	return &whole
}

// SequenceOf returns the sequence that holds a row.
func (s *Set) SequenceOf(row int) int {
	return sort.Search(s.Sequences()-1, func(i int) bool { return int(s.Starts[i+1]) > row })
}

// Units counts what splits and classes deal in: the sequences or, without any, the rows.
func (s *Set) Units() int {
	if s.Starts == nil {
		return s.Rows()
	}
	return s.Sequences()
}

// Unit returns the rows of a unit.
func (s *Set) Unit(i int) (first, end int) {
	if s.Starts == nil {
		return i, i + 1
	}
	return s.Sequence(i)
}

// Recast returns a set of the same rows with other features, whose values the caller fills in.
func (s *Set) Recast(features []Feature) *Set {
	next := *s
	next.Features, next.Values, next.Index = features, memory.Allocate[float64](s.Rows()*len(features)), nil
	if s.Index != nil {
		next.CovariateValues = s.compactCovariates()
		next.Records = memory.Allocate[int32](s.Rows())
		for row := range next.Records {
			next.Records[row] = int32(s.Record(row))
		}
	}
	return next.Seal()
}

// Result is what a stage that makes a data set returns.
type Result struct {
	Set       *Set     `baum:",product"`
	Rows      int      `baum:"rows" help:"The number of rows."`
	Sequences int      `baum:"sequences" help:"The number of sequences; 0 if the data has none."`
	Features  []string `baum:"features" help:"The features' names."`
	Classes   []string `baum:"classes" help:"The labels that occur, sorted."`
}

// Result describes the set to the pipeline.
func (s *Set) Result() Result {
	return Result{s, s.Rows(), max(0, len(s.Starts)-1), FeatureNames(s.Features), s.ClassNames(s.Classes())}
}
