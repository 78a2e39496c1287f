package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/law"
)

// lines is a forecast's table. Each line is about the last row of its sequence.
type lines struct {
	*data.Table
	chances  []*data.Column
	features [][]*data.Column // mean, lower and upper; or the likeliest symbol, and the chance of each if they are few
}

func newLines(s *data.Set, states []string, steps int) *lines {
	const fewSymbols = 32
	l := &lines{Table: &data.Table{Set: s, PerSequence: true}}
	for sequence := range s.Sequences() {
		_, end := s.Sequence(sequence)
		l.Rows = append(l.Rows, slices.Repeat([]int32{int32(end - 1)}, steps)...)
	}
	step := l.Add("step", data.Integer)
	for line := range step.Integers {
		step.Integers[line] = int64(line%steps + 1)
	}
	for _, state := range states {
		l.chances = append(l.chances, l.Add("p_"+state, data.Number))
	}
	for _, f := range s.Features {
		first := len(l.Columns)
		names := []string{"mean_" + f.Name, "lower_" + f.Name, "upper_" + f.Name}
		if f.Symbols != nil {
			l.AddText("likeliest_"+f.Name, f.Symbols)
			names = nil
		}
		for i := 0; len(f.Symbols) <= fewSymbols && i < len(f.Symbols); i++ {
			names = append(names, "p_"+f.Name+"="+f.Symbols[i])
		}
		for _, name := range names {
			l.Add(name, data.Number)
		}
		l.features = append(l.features, slices.Clone(l.Columns[first:]))
	}
	return l
}

func (l *lines) set(line int, step Step) {
	for state, c := range l.chances {
		c.Numbers[line] = step.Chances[state]
	}
	impossible := slices.ContainsFunc(step.Chances, math.IsNaN)
	for feature, columns := range l.features {
		switch own := step.Laws[feature]; {
		case impossible:
			setNull(columns, line)
		case columns[0].Kind == data.Text:
			setSymbols(columns, line, own)
		default:
			columns[0].Numbers[line] = law.Centre(own)
			columns[1].Numbers[line] = law.Quantile(own, 0.025)
			columns[2].Numbers[line] = law.Quantile(own, 0.975)
		}
	}
}

func setNull(columns []*data.Column, line int) {
	for _, c := range columns {
		if c.Kind == data.Text {
			c.Integers[line] = data.Null
		} else {
			c.Numbers[line] = math.NaN()
		}
	}
}

func setSymbols(columns []*data.Column, line int, l law.Law) {
	chances := law.Chances(l, len(columns[0].Symbols))
	columns[0].Integers[line] = int64(floats.MaxIdx(chances))
	for symbol, c := range columns[1:] {
		c.Numbers[line] = chances[symbol]
	}
}

// firstUnknown returns a line that has no interval or no symbol, or -1.
func (l *lines) firstUnknown() int {
	for line := range l.Lines() {
		if slices.ContainsFunc(l.features, func(columns []*data.Column) bool { return columns[len(columns)-1].IsNull(line) }) {
			return line
		}
	}
	return -1
}
