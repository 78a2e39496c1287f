package csv

import (
	"strings"
)

// readPlain reads the next record in one pass, if it is as programs write them: one line, with plain numbers and no
// quote inside a cell. Otherwise it leaves the record to [reader.readRecord], and reports false.
func (s *scanner) readPlain(targets []target, row int) bool {
	text, at, empty := s.text, 0, true
	for i := range targets {
		t := &targets[i]
		start := at
		if t.numbers != nil && t.codes == nil && t.unit == "" {
			t.numbers[row], at = scanNumber(text, at, t.point)
			empty = empty && at == start
			if t.mayBeCodes {
				t.noteCode(text[start:at])
			}
		} else {
			var cell string
			cell, at = s.scanText(at)
			empty = empty && cell == ""
			if t.numbers != nil || at == len(text) {
				return false
			}
			if t.codes != nil {
				t.setText(row, cell)
			}
		}
		if i == len(targets)-1 {
			break
		}
		if at == len(text) || text[at] != s.separator || s.separator == ' ' && at == start {
			return false
		}
		at++
	}
	rest, ended := strings.CutPrefix(strings.TrimPrefix(text[at:], "\r"), "\n")
	if !ended || empty || s.separator == ' ' && text[at-1] == ' ' {
		return false
	}
	s.text = rest
	s.line++
	return true
}

// scanText returns the cell that starts at a place, and where it ends. If the cell is not plain, that is the text's end.
func (s *scanner) scanText(at int) (cell string, end int) {
	text := s.text
	if at < len(text) && text[at] == '"' && (s.quotes == nil || *s.quotes) {
		length := strings.IndexByte(text[at+1:], '"')
		if length < 0 || strings.Contains(text[at+1:][:length], "\n") {
			return "", len(text)
		}
		return text[at+1:][:length], at + length + 2
	}
	for end = at; end < len(text) && text[end] != s.separator && text[end] != '\n'; end++ {
		if text[end] == '"' || s.separator == ' ' && isSpace(text[end]) && !strings.HasPrefix(text[end:], "\r\n") {
			return "", len(text)
		}
	}
	cell = trim(text[at:end])
	if cell == "" && s.separator == ' ' {
		return "", len(text)
	}
	return cell, end
}
