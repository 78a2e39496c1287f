package spec

import (
	"maps"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// Record notes that a set's rows trained the model, beside those that trained an earlier one.
func (t *Trained) Record(s *data.Set, earlier *Trained) {
	t.Seen = map[string]string{}
	if earlier != nil {
		maps.Copy(t.Seen, earlier.Seen)
	}
	bits := make([]byte, (s.Origin.Records+7)/8)
	copy(bits, t.Seen[s.Origin.Digest()])
	for row := range s.Rows() {
		record := s.Record(row)
		bits[record/8] |= 1 << (record % 8)
	}
	t.Seen[s.Origin.Digest()] = string(bits)
}

// NewTable starts a table of the model's findings, which knows how many of its rows trained the model.
func (t *Trained) NewTable(d *tiling.Data, perSequence bool) *data.Table {
	table := data.NewTable(d.Set, perSequence)
	table.LabelType = t.LabelType
	if len(t.Seen) == 0 { // That spares hashing the data.
		return table
	}
	if bits := t.Seen[d.Origin.Digest()]; len(bits) == (d.Origin.Records+7)/8 {
		table.Seen = []byte(bits)
		table.CountTrained()
	}
	return table
}
