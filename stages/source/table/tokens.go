package table

import (
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// tokenize turns a set with one feature of text into one with a sequence for each cell.
func (a *Arguments) tokenize(run *plugins.Run, s *data.Set) error {
	if a.Tokens == "" {
		return nil
	}
	if len(s.Features) != 1 || len(s.Features[0].Symbols) == 0 {
		return plugins.Invalid("tokens", "needs one feature, of text")
	}
	texts, cells := s.Features[0].Symbols, s.Values
	split := func(cell float64) iter.Seq[string] {
		text := ""
		if !math.IsNaN(cell) {
			text = texts[int(cell)]
		}
		if a.Tokens == "words" {
			return strings.FieldsSeq(text)
		}
		return strings.SplitSeq(text, "")
	}
	rows, empty := 0, 0
	s.Starts = []int32{0}
	for _, cell := range cells {
		before := rows
		for range split(cell) {
			rows++
		}
		if rows == before {
			empty++
		} else {
			s.Starts = append(s.Starts, int32(rows))
		}
	}
	if rows == 0 || rows > data.MostRows {
		return fmt.Errorf("the text has %d tokens, and must have from 1 to %d", rows, data.MostRows)
	}
	if empty > 0 {
		run.Warnf("%d cells of %q have no text, so they make no sequence", empty, s.Features[0].Name)
	}
	var dictionary data.Dictionary
	s.Values, s.Records, s.Gaps, s.Origin.Expands = memory.Allocate[float64](rows)[:0], memory.Allocate[int32](rows)[:0], false, true
	for record, cell := range cells {
		for token := range split(cell) {
			s.Values, s.Records = append(s.Values, float64(dictionary.Code(token))), append(s.Records, int32(record))
		}
	}
	Recode(s, dictionary.Symbols, a.Missing)
	return nil
}
