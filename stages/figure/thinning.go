package figure

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/drawing"
)

// extremes keeps the first and last row, and in each stretch those where some curve is highest or lowest, so that no spike is lost.
func extremes(first, end, stretch int, curves []func(row int) float64) []int {
	rows := []int{first, end - 1}
	for from := first; from < end; from += stretch {
		for _, curve := range curves {
			lowest, highest := from, from
			for row := from + 1; row < min(end, from+stretch); row++ {
				value := curve(row)
				if value < curve(lowest) || math.IsNaN(curve(lowest)) {
					lowest = row
				}
				if value > curve(highest) || math.IsNaN(curve(highest)) {
					highest = row
				}
			}
			rows = append(rows, lowest, highest)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// A run is rows of one state, perhaps with short gaps between them.
type run struct{ first, end, rows int }

// lanes has a span for every segment. Where they are too many, it joins close ones rather than lose any.
func (p *path) lanes(first, end int) (series []drawing.Series) {
	most := max(30, 2*len(p.names), mostSpans*(end-first)/p.set.Rows())
	runs := make([][]run, len(p.names))
	for row := first; row < end; row++ {
		if state := p.state(row); state >= 0 {
			runs[state] = joined(runs[state], run{row, row + 1, 1}, 0)
		}
	}
	for gap := 1; countOf(runs) > most; gap *= 2 {
		p.joined = true
		for state, own := range runs {
			runs[state] = own[:0]
			for _, r := range own {
				runs[state] = joined(runs[state], r, gap)
			}
		}
	}
	for state, own := range runs {
		s := drawing.Series{Panel: len(p.features), Group: state, Style: drawing.Spans}
		for _, r := range own {
			s.Add(p.clock.edge(r.first, first, end), float64(state))
			s.Ends = append(s.Ends, p.clock.edge(r.end, first, end))
			s.Shares = append(s.Shares, math.Round(100*float64(r.rows)/float64(r.end-r.first))/100)
		}
		series = append(series, s)
	}
	return series
}

// joined adds a run, as part of the last one if no more than gap rows lie between. A joined run stays short, so that
// how full it is still says something of its place.
func joined(runs []run, next run, gap int) []run {
	if len(runs) > 0 {
		previous := &runs[len(runs)-1]
		if between := next.first - previous.end; between == 0 || between <= gap && next.end-previous.first <= 4*gap {
			previous.end, previous.rows = next.end, previous.rows+next.rows
			return runs
		}
	}
	return append(runs, next)
}

func countOf(runs [][]run) (count int) {
	for _, own := range runs {
		count += len(own)
	}
	return count
}
