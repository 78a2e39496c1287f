package csv

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A dialect is how cells are set apart.
type dialect struct {
	separator byte
	quotes    *bool
	single    bool // There is one column, so a line of "" is a missing cell.
}

// A scanner reads records. Unlike encoding/csv it can count them without splitting them, start in the middle of a
// file, and take blanks around a quoted cell.
type scanner struct {
	dialect
	text string // what is left
	last bool   // The text ends where the file does.

	cells         []string
	stray         bool // A quote is likelier a character than the start of a cell.
	strayLine     int
	line, started int // of what is left, and of the present record
}

// next moves to the next record that has anything in it. It leaves an unfinished one in text. Unless told to split,
// it may leave the cells unset.
func (s *scanner) next(split bool) bool {
	for s.text != "" {
		line, rest, ended := strings.Cut(s.text, "\n")
		if !ended && !s.last {
			return false
		}
		s.started = s.line
		if strings.IndexByte(line, '"') >= 0 && (s.quotes == nil || *s.quotes) {
			if !s.splitQuoted() {
				return false
			}
			if filled(s.cells) > 0 || s.single {
				return true
			}
			continue
		}
		s.text, s.line = rest, s.line+1
		if s.isBlank(line) {
			continue
		}
		if split {
			s.split(line)
		}
		return true
	}
	return false
}

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\t' || '\v' <= c && c <= '\r' || c == 0x1a)
}

func (s *scanner) isBlank(line string) bool {
	for i := range len(line) {
		if line[i] != s.separator && !isSpace(line[i]) {
			return false
		}
	}
	return true
}

func trim(cell string) string {
	for cell != "" && isSpace(cell[0]) {
		cell = cell[1:]
	}
	for cell != "" && isSpace(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
	}
	return cell
}

func (s *scanner) split(line string) {
	s.cells = s.cells[:0]
	if s.separator == ' ' {
		s.cells = slices.AppendSeq(s.cells, strings.FieldsFuncSeq(line, func(c rune) bool { return c < utf8.RuneSelf && isSpace(byte(c)) }))
		return
	}
	for end := strings.IndexByte(line, s.separator); end >= 0; end = strings.IndexByte(line, s.separator) {
		s.cells, line = append(s.cells, trim(line[:end])), line[end+1:]
	}
	s.cells = append(s.cells, trim(line))
}

// splitQuoted reads a record whose cells may be quoted, and so may hold separators, line ends and doubled quotes.
func (s *scanner) splitQuoted() (finished bool) {
	text, at := s.text, 0
	s.cells = s.cells[:0]
	for {
		for at < len(text) && isSpace(text[at]) && (text[at] != s.separator || s.separator == ' ') {
			at++
		}
		quoted, start := "", at
		if at < len(text) && text[at] == '"' {
			if at = closingQuote(text, at); at < 0 {
				return false
			}
			quoted = strings.ReplaceAll(text[start+1:at-1], `""`, `"`)
		}
		plain := at
		for at < len(text) && text[at] != s.separator && text[at] != '\n' {
			at++
		}
		if s.quotes == nil && !s.stray && strings.Contains(quoted, "\n") &&
			(trim(text[plain:at]) != "" || strings.IndexByte(quoted, s.separator) >= 0 && (quoted[0] == s.separator || strings.IndexAny(quoted, "\r\n") == 0)) {
			s.stray, s.strayLine = true, s.line
		}
		if s.separator != ' ' || at > start {
			s.cells = append(s.cells, quoted+trim(text[plain:at]))
		}
		if at == len(text) && !s.last {
			return false
		}
		at++
		if at > len(text) || text[at-1] == '\n' {
			at = min(at, len(text))
			s.text, s.line = text[at:], s.line+strings.Count(text[:at], "\n")
			return true
		}
	}
}

// closingQuote returns the place after the quote that closes one, or -1.
func closingQuote(text string, at int) int {
	for at < len(text) && text[at] == '"' {
		next := strings.IndexByte(text[at+1:], '"')
		if next < 0 {
			return -1
		}
		at += next + 2
	}
	return at
}

func filled(cells []string) int {
	count := 0
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}
