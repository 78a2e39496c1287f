// Package csv owns the reading of delimited text, as people and spreadsheets save it.
package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/charmap"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// Options are the arguments that only CSV has.
type Options struct {
	Columns   []string `baum:"columns" help:"The columns' names, for a file with no header."`
	Separator string   `baum:"separator" help:"One character, or a space for any run of blanks. The default is found among comma, semicolon, tab, bar and blanks."`
	Quotes    *bool    `baum:"quotes" help:"false makes a quote an ordinary character, as in tables of words. true takes any quoted cell, however odd."`
	Decimal   string   `baum:"decimal" choices:". ," help:"The decimal mark. The default is found from the cells."`
}

const (
	blockSize     = 1 << 20
	longestRecord = 1 << 28
)

// A reader is one file, and how it is written.
type reader struct {
	Options
	dialect
	path    string
	text    []byte // the whole file, if it had to be unpacked or decoded
	names   []string
	missing []string
	marks   []mark
	totals  bool // Rows that start with the word are ordinary ones.
}

// Describe finds how a file is written, and cuts it into blocks of whole records. The wanted columns, which may be
// globs, help to find the header; missing lists cells that stand for no value.
func (o Options) Describe(path string, wanted, missing []string) (table.File, error) {
	r := &reader{Options: o, path: path, missing: missing}
	head, err := r.open()
	if err != nil {
		return table.File{}, err
	}
	start, sample, err := r.sniff(head, wanted)
	if err != nil {
		return table.File{}, err
	}
	var described table.File
	r.totals = slices.ContainsFunc(sample[:max(0, len(sample)-1)], isTotal)
	for i, name := range r.names {
		long := slices.ContainsFunc(sample, func(cells []string) bool {
			return i < len(cells) && len(cells[i]) > 15 && !strings.ContainsAny(cells[i], ".,")
		})
		described.Fields = append(described.Fields, table.Field{Name: name, Type: data.Type{Kind: data.Text}, Loose: true, Numeric: r.isNumeric(sample, i), Long: long})
	}
	described.Parts, err = r.cut(int64(start), 1+strings.Count(head[:start], "\n"))
	return described, err
}

// open returns the start of the file, up to the end of a line.
func (r *reader) open() (string, error) {
	const sampleSize = 4 * blockSize
	head, _, err := r.readAt(new([]byte), 0, 1<<12)
	if err != nil {
		return "", err
	}
	if table.NeedsDecoding(head) {
		decoded, err := table.OpenText(r.path)
		if err != nil {
			return "", err
		}
		defer decoded.Close()
		if r.text, err = io.ReadAll(decoded); err != nil {
			return "", fmt.Errorf("the file is truncated or damaged: %w", err)
		}
	}
	head, last, err := r.readAt(new([]byte), 0, sampleSize)
	if strings.Contains(head, "\x00") {
		return "", errors.New("the file is not text; save it as CSV")
	}
	if !last && strings.Contains(head, "\n") {
		head = head[:strings.LastIndexByte(head, '\n')+1]
	}
	return head, err
}

// readAt returns up to size bytes, which last until their room is used again, and whether they reach the end of the file.
func (r *reader) readAt(room *[]byte, offset int64, size int) (text string, last bool, err error) {
	var from io.ReaderAt = bytes.NewReader(r.text)
	left := int64(len(r.text)) - offset
	if r.text == nil {
		f, err := os.Open(r.path)
		if err != nil {
			return "", false, err
		}
		defer f.Close()
		if left, err = f.Seek(0, io.SeekEnd); err != nil {
			return "", false, err
		}
		from, left = f, left-offset
	}
	*room = slices.Grow((*room)[:0], int(max(0, min(int64(size), left))))
	block := (*room)[:max(0, min(int64(size), left))]
	if count, err := from.ReadAt(block, offset); count < len(block) {
		return "", false, err
	}
	return unsafe.String(unsafe.SliceData(block), len(block)), left <= int64(size), nil
}

var rooms = sync.Pool{New: func() any { return new([]byte) }}

// A block is whole records.
type block struct {
	offset     int64
	size       int
	line, rows int
	last       bool
}

func (r *reader) cut(offset int64, line int) (parts []table.Part, err error) {
	room := new([]byte)
	for size, last := blockSize, false; !last; {
		var text string
		if text, last, err = r.readAt(room, offset, size); err != nil {
			return nil, err
		}
		b, s := block{offset: offset, line: line}, scanner{dialect: r.dialect, text: text, last: last, line: line}
		for s.next(false) {
			b.rows++
		}
		switch b.size, b.last = len(text)-len(s.text), last; {
		case s.stray > 0:
			return nil, fmt.Errorf("line %d has a quote that swallows the next lines; if quotes are ordinary characters, set quotes = false, and if this is one cell, quotes = true", s.stray)
		case s.text != "" && (last || size >= longestRecord && b.size == 0):
			return nil, fmt.Errorf("line %d has a quote that is never closed, or is longer than %d bytes; if quotes are ordinary characters, set quotes = false", s.line, longestRecord)
		case b.size == 0:
			size *= 4
			continue
		}
		offset, line, size = offset+int64(b.size), s.line, blockSize
		parts = append(parts, table.Part{
			Rows: b.rows,
			Read: func(requests []table.Request, take func(int, []*data.Column) error) error {
				columns, err := r.read(b, requests)
				if err != nil {
					return err
				}
				return take(b.rows, columns)
			},
			Line: func(row int) int { return r.lineOf(b, row) },
		})
	}
	return parts, nil
}

func (r *reader) scan(room *[]byte, b block) (*scanner, error) {
	text, _, err := r.readAt(room, b.offset, b.size)
	return &scanner{dialect: r.dialect, text: text, last: true, line: b.line}, err
}

func (r *reader) lineOf(b block, row int) int {
	s, _ := r.scan(new([]byte), b) // This is for a message, which may do with the block's line.
	for ; row >= 0 && s.next(false); row-- {
		b.line = s.started
	}
	return b.line
}

func (r *reader) read(b block, requests []table.Request) ([]*data.Column, error) {
	room := rooms.Get().(*[]byte)
	defer rooms.Put(room)
	s, err := r.scan(room, b)
	if err != nil {
		return nil, err
	}
	columns, dictionaries := make([]*data.Column, len(requests)), make([]data.Dictionary, len(requests))
	for i, request := range requests {
		if request.Numbers {
			columns[i] = &data.Column{Numbers: make([]float64, 0, b.rows)}
		} else {
			columns[i] = &data.Column{Type: data.Type{Kind: data.Text}, Integers: make([]int64, 0, b.rows)}
		}
	}
	var final []string
	finalLine := 0
	for s.next(true) {
		finalLine = s.started
		if b.last {
			final = append(final[:0], s.cells...)
		}
		if !fits(s.cells, len(r.names)) {
			return nil, fmt.Errorf("line %d needs a cell for each of the %d columns, separated by %q, but has %d", s.started, len(r.names), r.separator, len(s.cells))
		}
		for i, request := range requests {
			switch cell, c := s.cells[request.Field], columns[i]; {
			case request.Numbers:
				number, err := r.number(cell, r.marks[request.Field])
				c.Numbers = append(c.Numbers, number)
				if err != nil {
					return nil, fmt.Errorf("line %d, column %q: %w", s.started, r.names[request.Field], err)
				}
			case cell == "" || cell == "NA" || cell == "NaN":
				c.Integers = append(c.Integers, data.Null)
			default:
				c.Integers = append(c.Integers, dictionaries[i].Code(cell))
			}
		}
	}
	if b.last && !r.totals && len(r.names) > 1 && isTotal(final) {
		return nil, fmt.Errorf("line %d is a total, not data; delete it", finalLine)
	}
	for i, c := range columns {
		for _, symbol := range dictionaries[i].Symbols {
			c.Symbols = append(c.Symbols, clean(symbol, r.marks[requests[i].Field]))
		}
	}
	return columns, nil
}

func isTotal(cells []string) bool {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	return first >= 0 && slices.Contains([]string{"total", "totals", "grand total"}, strings.ToLower(strings.TrimSuffix(cells[first], ":"))) &&
		!slices.ContainsFunc(cells[first+1:], func(cell string) bool { return cell != "" && !isNumber(cell) })
}

// fits allows empty cells past the last column, which spreadsheets leave.
func fits(cells []string, columns int) bool {
	return len(cells) == columns || len(cells) > columns && !slices.ContainsFunc(cells[columns:], func(cell string) bool { return cell != "" })
}

// clean gives a cell of text the form that it has in a plain file. What is not UTF-8 comes from Windows.
func clean(text string, m mark) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text)
	}
	if m.decimal == "," && decimalComma.MatchString(text) {
		return strings.Replace(text, ",", ".", 1)
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// isNumeric reports whether a column holds numbers. Then a cell that is none is a mistake, not a symbol.
func (r *reader) isNumeric(sample [][]string, column int) bool {
	numbers, others := 0, 0
	for _, cells := range sample {
		if column >= len(cells) {
			continue
		}
		if number, err := r.number(cells[column], mark{}); err != nil && !errors.Is(err, errAmbiguous) {
			others++
		} else if !math.IsNaN(number) {
			numbers++
		}
	}
	return numbers >= others
}
