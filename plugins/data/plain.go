package data

import "github.com/baum-pipelines/baum/plugins/memory"

// NewPlainTable starts a table that is about no data set. Its lines have numbers, and carry nothing.
func NewPlainTable(lines int) *Table {
	s := Set{Features: NumberFeatures("number"), Values: memory.Allocate[float64](lines)}
	for line := range s.Values {
		s.Values[line] = float64(line + 1)
	}
	return NewTable(NewOrigin(lines).Adopt(s), false)
}
