package em

import (
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// excerpt copies about some number of rows into a data set of their own, or all if there are no more. It keeps rows
// together in stretches of some length at most, and never joins two sequences.
func excerpt(d *model.Data, rows, stretch int, seed uint64) *model.Data {
	var picked []int
	var starts []int32
	if stretch == 1 {
		picked = survey.SampleRows(d.Rows(), rows, seed)
	} else {
		for _, span := range stretches(d, rows, stretch, seed) {
			starts = append(starts, int32(len(picked)))
			for row := span.First; row < span.End; row++ {
				picked = append(picked, row)
			}
		}
		starts = append(starts, int32(len(picked)))
	}
	origin := &data.Origin{Records: len(picked), Classes: d.Origin.Classes, Locate: func(i int) string { return d.Place(picked[i]) }}
	set := &data.Set{Features: d.Features, Covariates: d.Covariates, Gaps: d.Gaps, Starts: starts, Origin: origin}
	set.Values = make([]float64, 0, len(picked)*len(d.Features))
	from := d.Excerpt(picked)
	for _, row := range picked {
		set.Values = append(set.Values, from.Row(row)...)
		set.CovariateValues = append(set.CovariateValues, from.CovariatesOf(row)...)
		if d.Origin.Weights != nil {
			origin.Weights = append(origin.Weights, d.Weight(row))
		}
		if d.Origin.Labels != nil {
			origin.Labels = append(origin.Labels, int32(d.Label(row)))
		}
	}
	return &model.Data{Set: set, StateOf: d.StateOf}
}

func stretches(d *model.Data, rows, stretch int, seed uint64) (picked []tiling.Span) {
	var all []tiling.Span
	for sequence := range d.Sequences() {
		first, end := d.Sequence(sequence)
		for ; first < end; first += stretch {
			all = append(all, tiling.Span{First: first, End: min(end, first+stretch)})
		}
	}
	for _, i := range survey.SampleRows(len(all), (rows*len(all)+d.Rows()-1)/d.Rows(), seed) {
		picked = append(picked, all[i])
	}
	return picked
}
