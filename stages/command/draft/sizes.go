package draft

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
)

// size picks the sizes to sweep, and as much search and inference as a first run has time for.
func (d *draft) size(set *data.Set) {
	const (
		frameStep     = 0.01 // seconds
		frameWidth    = 39
		mostSearched  = 1e6 // rows × parameters of one member
		mostSwept     = 2e7 // likewise
		mostSummed    = 1e9 // rows × parameters², since each parameter costs a pass
		mostEstimates = 1000
	)
	rows := float64(set.Rows())
	width := len(set.Features)
	if d.Format == "wav" {
		rows /= set.Rate * frameStep
		width = frameWidth
	}
	d.Covariance = "full"
	if width > 32 || d.Chain && width > 8 || d.Model == "network" || d.Label == "" && rows < float64(5*width) {
		d.Covariance = "diagonal"
	}
	each := float64(d.parameters(set, width))
	largest := 6
	switch {
	case d.Tagged:
		largest = d.Classes
	case d.Classify && !d.Chain, d.Follows:
		largest = 3
	case d.Chain, rows*each > mostSwept:
		largest = 4
	}
	if !d.Tagged { // A member needs more rows than parameters.
		copies := max(rows, set.TotalWeight()*rows/float64(set.Rows()))
		if d.Classify {
			copies /= float64(max(1, d.Classes))
		}
		largest = max(1, min(largest, max(int(copies/(each+2)), min(2, int(copies/10)))))
	}
	for size := 1; size <= largest; size++ {
		d.Sizes = append(d.Sizes, size)
	}
	if d.Model == "network" {
		d.Sizes = unitSizes(set, rows/float64(set.Rows()))
	}
	all := float64(largest) * (each + float64(largest*(1+len(d.Covariates))))
	d.Quick = rows*each > mostSearched && d.Model != "network"
	d.Errors = all <= mostEstimates && rows*all*all <= mostSummed && !d.Quick
}

// parameters is about how many one component or state has.
func (d *draft) parameters(set *data.Set, width int) int {
	count := 0
	for _, p := range d.Parts {
		n := len(p.Features)
		switch {
		case d.Format == "wav":
			count += 2 * width
		case p.Density == "student_t", p.Density == "gaussian" && d.Covariance == "full":
			count += n * (n + 3) / 2
		case p.Density == "bernoulli", p.Density == "poisson":
			count += n
		case p.Density != "categorical":
			count += 2 * n
		}
		if p.Link != "" {
			count += n * len(d.Covariates)
		}
	}
	for _, f := range set.Features {
		count += max(0, len(f.Symbols)-1)
	}
	return count
}

// unitSizes lists numbers of states for a word, such that nearly every sequence is long enough for its transcript.
// Each of the set's rows makes so many frames.
func unitSizes(set *data.Set, frames float64) []int {
	var lengths []float64
	for i := range set.Sequences() {
		start, end := set.Sequence(i)
		lengths = append(lengths, frames*float64(end-start)/float64(max(1, len(set.Transcript(i)))))
	}
	slices.Sort(lengths)
	short := lengths[len(lengths)/50]
	sizes := slices.DeleteFunc([]int{1, 2, 3, 5, 8, 12}, func(size int) bool { return size > 1 && float64(size) > short })
	return sizes[max(0, len(sizes)-3):]
}
