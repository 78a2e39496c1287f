package decode

import (
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/transform"
)

// segments are the lines of a table that is about stretches of sequences.
type segments struct {
	rows         []int32 // the first of each, in the data set
	starts, ends []int64 // positions in the sequence, from 1, both included
}

// add takes the sequence's first row, and the segment's rows in it: from first on, and before end.
func (s *segments) add(sequence, first, end int) {
	s.rows = append(s.rows, int32(sequence+first))
	s.starts = append(s.starts, int64(first+1))
	s.ends = append(s.ends, int64(end))
}

// begin makes them the lines of a table, which then has no columns.
func (s *segments) begin(t *data.Table) {
	t.Rows = append([]int32{}, s.rows...) // Even with no lines, since nil means one for each row.
	t.Columns, t.PerSequence = nil, true
}

func (s *segments) addTimes(t *data.Table) {
	copy(t.Add("start", data.Integer).Integers, s.starts)
	copy(t.Add("end", data.Integer).Integers, s.ends)
	samples, rate := transform.RowLength(t.Set)
	if rate == 0 {
		return
	}
	starts, ends := t.Add("start_seconds", data.Number).Numbers, t.Add("end_seconds", data.Number).Numbers
	for line := range s.rows {
		starts[line] = float64((s.starts[line]-1)*samples) / rate
		ends[line] = float64(s.ends[line]*samples) / rate
	}
}

// segment leaves a line for each run of one state.
func (d *decoder) segment() {
	t := d.table
	var lines segments
	for sequence := range t.Set.Sequences() {
		first, end := t.Set.Sequence(sequence)
		for run, row := first, first+1; row <= end; row++ {
			if row == end || d.states[row] != d.states[run] {
				lines.add(first, run-first, row-first)
				run = row
			}
		}
	}
	states := t.Find("state")
	lines.begin(t)
	t.Columns = append(t.Columns, states.Take(t.Lines(), t.Row))
	lines.addTimes(t)
}
