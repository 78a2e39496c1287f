// Package jsonl owns the reading of JSON lines: an object for each row, with a key for each column. A key that a row
// leaves out is a missing cell.
package jsonl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"github.com/baum-pipelines/baum/stages/source/table"
)

const mostKeys = 1 << 14

// A sheet is rows by their columns.
type sheet struct {
	names   []string
	places  map[string]int // by name
	settled bool           // Other keys than the names are passed over.
	columns [][]cell
	lines   []int // of each row; nil for the items of a list
	rows    int
	size    int // of their text
}

// mostCells bounds the table, which rows that leave most cells out would make far larger than its text.
func (s *sheet) mostCells() int { return 1<<20 + 4*s.size }

// A cell is a value that is not null, as JSON.
type cell struct {
	row int
	raw string
}

// Describe reads a whole text. That may also be one object, or one list of objects, laid out in any way.
func Describe(text []byte) (table.File, error) {
	s := &sheet{places: map[string]int{}}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !json.Valid(text) {
		_, err := s.addLines(text, 1)
		return s.file(), err
	}
	for _, object := range gjson.ParseBytes(text).Array() { // Any other value is a list of itself.
		if err := s.add(object); err != nil {
			return table.File{}, fmt.Errorf("row %d %w", s.rows+1, err)
		}
	}
	return s.file(), nil
}

// Stream visits lines as they arrive, those that came together as one file. The first one's keys are the columns.
func Stream(from io.Reader, visit func(table.File) error) error {
	feed, s, line := &table.Feed{From: from}, &sheet{places: map[string]int{}}, 1
	for !feed.Ended {
		err := feed.More()
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		for err == nil && !s.settled && feed.Lines() > 0 {
			first, _, _ := bytes.Cut(feed.Text, []byte("\n"))
			line, err = s.addLines(feed.Take(min(len(first)+1, len(feed.Text))), line)
			s.settled = s.rows > 0
		}
		if err == nil {
			line, err = s.addLines(feed.Take(feed.Lines()), line)
		}
		if err == nil && s.rows > 0 {
			err = visit(s.file())
			s = &sheet{names: s.names, places: s.places, settled: true, columns: make([][]cell, len(s.names))}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addLines adds some lines, given the number of the first. It returns that of the next.
func (s *sheet) addLines(text []byte, number int) (int, error) {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 {
			if !json.Valid(line) {
				return 0, fmt.Errorf("line %d is not JSON: %w", number, json.Unmarshal(line, new(json.RawMessage)))
			}
			if err := s.add(gjson.ParseBytes(line)); err != nil {
				return 0, fmt.Errorf("line %d %w", number, err)
			}
			s.lines = append(s.lines, number)
		}
		number++
	}
	return number, nil
}

func (s *sheet) add(object gjson.Result) error {
	if !object.IsObject() {
		return fmt.Errorf("must be an object with a key for each column, not %.20s", object.Raw)
	}
	for key, value := range object.ForEach {
		place, known := s.places[key.Str]
		if !known && s.settled {
			continue
		}
		if !known {
			place = len(s.names)
			s.places[key.Str] = place
			s.names, s.columns = append(s.names, key.Str), append(s.columns, nil)
		}
		cells := s.columns[place]
		if len(cells) > 0 && cells[len(cells)-1].row == s.rows {
			return fmt.Errorf("has the key %q twice", key.Str)
		}
		if value.Type != gjson.Null {
			s.columns[place] = append(cells, cell{s.rows, value.Raw})
		}
	}
	s.size += len(object.Raw)
	if len(s.names) > mostKeys || !s.settled && len(s.names)*s.rows > s.mostCells() {
		return fmt.Errorf("brings the table to %d columns, which is over the limit of %d, or far more than its rows fill", len(s.names), mostKeys)
	}
	s.rows++
	return nil
}

func (s *sheet) file() table.File {
	part := table.Part{Rows: s.rows, Read: s.read}
	if s.lines != nil {
		part.Line = func(row int) int { return s.lines[row] }
	}
	file := table.File{Parts: []table.Part{part}, Fields: make([]table.Field, len(s.names))}
	for place, name := range s.names {
		file.Fields[place] = fieldOf(name, s.columns[place])
	}
	return file
}
