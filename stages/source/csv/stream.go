package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// DescribeText is [Options.Describe] for a file's text.
func (o Options) DescribeText(text []byte, wanted, missing []string) (table.File, error) {
	if len(text) == 0 {
		return table.File{}, nil
	}
	return (&reader{Options: o, text: text, size: int64(len(text)), missing: missing}).describe(wanted)
}

// Stream visits records as they arrive, those that came together as one file. It learns how they are written from the
// header and the first row alone, so that no timing changes what a cell means.
func (o Options) Stream(from io.Reader, wanted, missing []string, visit func(table.File) error) error {
	fillPowers()
	r, feed := &reader{Options: o, missing: missing}, &table.Feed{From: from}
	g, err := r.awaitRow(feed, wanted)
	if err != nil || len(g.sample) == 0 {
		return err
	}
	r.study(g.names, g.sample)
	var fields []table.Field
	for i := range r.columns {
		r.columns[i].mayBeCodes = false
		fields = append(fields, r.columns[i].field(g.units[i]))
	}
	line := 1 + bytes.Count(feed.Take(g.start), []byte("\n"))
	for {
		b, err := r.count(unsafe.String(unsafe.SliceData(feed.Text), len(feed.Text)), line, feed.Ended)
		if err != nil {
			return err
		}
		arrived := *r
		arrived.text, arrived.size = feed.Take(b.size), int64(b.size)
		b.line, b.last = line, false // No row is taken for a total.
		line += b.lines
		if b.rows > 0 {
			err = visit(table.File{Fields: fields, Parts: []table.Part{arrived.part(b)}})
		}
		if err != nil || feed.Ended {
			return err
		}
		if err := feed.More(); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

// awaitRow sniffs the fewest lines that hold a row. The guess has no sample if the text ends before one.
func (r *reader) awaitRow(feed *table.Feed, wanted []string) (guess, error) {
	for size, lines := 0, 0; lines < sampleRows; {
		if size == feed.Lines() {
			if feed.Ended {
				return guess{}, nil
			}
			if err := feed.More(); err != nil {
				return guess{}, err
			}
			continue
		}
		line, _, _ := bytes.Cut(feed.Text[size:], []byte("\n"))
		size = min(len(feed.Text), size+len(line)+1)
		lines++
		head := string(feed.Text[:size])
		if strings.Contains(head, "\x00") {
			return guess{}, errors.New("it is not text in UTF-8")
		}
		if strings.TrimSpace(head) == "" {
			continue
		}
		g, err := r.sniff(head, wanted)
		if err != nil || len(g.sample) > 0 {
			return g, err
		}
	}
	return guess{}, fmt.Errorf("its first %d lines hold no row, or open a quote that they never close", sampleRows)
}

func (r *reader) part(b block) table.Part {
	return table.Part{
		Rows: b.rows,
		Read: func(requests []table.Request, take func(int, []*data.Column) error) error {
			return r.read(b, requests, take)
		},
		Line: func(row int) int { return r.lineOf(b, row) },
	}
}
