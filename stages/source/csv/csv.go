// Package csv owns the reading of delimited text, as people and spreadsheets save it.
package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// Options are the arguments that only CSV has.
type Options struct {
	Columns   []string `baum:"columns" help:"The columns' names, for a file with no header."`
	Separator string   `baum:"separator" help:"One character, or a space for any run of blanks. The default is found among comma, semicolon, tab, bar and blanks."`
	Quotes    *bool    `baum:"quotes" help:"false makes a quote an ordinary character, as in tables of words. true takes any quoted cell, however odd."`
	Decimal   string   `baum:"decimal" choices:". ," help:"The decimal mark. The default is found from the cells."`
}

// Check finds a mistake in the options.
func (o Options) Check() error {
	if len(o.Separator) > 1 || o.Separator == `"` || o.Separator == "\n" {
		return blame.Invalid("separator", `must be one character, such as "," or "\t"`)
	}
	return nil
}

// A reader is one file, and how it is written.
type reader struct {
	Options
	dialect
	path     string
	size     int64
	text     []byte // the whole file, if it had to be unpacked or decoded
	missing  []string
	columns  []column
	ordinary map[string]bool // names such as "total" that earlier rows have too
}

// Describe finds how a file is written, and cuts it into blocks of whole records. The wanted columns, which may be
// globs, help to find the header; missing lists cells that stand for no value.
func (o Options) Describe(path string, wanted, missing []string) (table.File, error) {
	r := &reader{Options: o, path: path, missing: missing}
	if err := r.decode(); err != nil {
		return table.File{}, fmt.Errorf("the file is truncated or damaged: %w", err)
	}
	return r.describe(wanted)
}

func (r *reader) describe(wanted []string) (table.File, error) {
	fillPowers()
	head, err := r.open()
	if err != nil {
		return table.File{}, err
	}
	g, err := r.sniff(head, wanted)
	if err != nil {
		return table.File{}, err
	}
	r.ordinary = map[string]bool{}
	for _, cells := range g.sample[:max(0, len(g.sample)-1)] {
		r.ordinary[summaryName(cells)] = true
	}
	r.study(g.names, g.sample)
	described := table.File{Coded: func(field int) bool { return 0 <= field && field < len(r.columns) && r.columns[field].coded.Load() }}
	for i := range r.columns {
		described.Fields = append(described.Fields, r.columns[i].field(g.units[i]))
	}
	line := 1 + strings.Count(head[:g.start], "\n")
	if len(g.subheaders) > 0 {
		described.Warnings = []string{fmt.Sprintf("the data starts at line %d; the rows above it, such as %s, were taken for its header", line, blame.Some(g.subheaders[0]))}
	}
	blocks, err := r.cut(int64(g.start), line)
	for _, b := range blocks {
		described.Parts = append(described.Parts, r.part(b))
	}
	return described, err
}

// open returns the start of the file, up to the end of a line.
func (r *reader) open() (string, error) {
	const sampleSize = 4 * blockSize
	head, last, err := r.readAt(new([]byte), 0, sampleSize)
	if strings.Contains(head, "\x00") {
		return "", errors.New("the file is not text; save it as CSV")
	}
	if !last && strings.Contains(head, "\n") {
		head = head[:strings.LastIndexByte(head, '\n')+1]
	}
	return head, err
}

// decode holds the file's text in memory, unless that is the file's bytes as they stand.
func (r *reader) decode() error {
	const enough = 1 << 12
	info, err := os.Stat(r.path)
	if err != nil {
		return err
	}
	r.size = info.Size()
	raw, _, err := r.readAt(new([]byte), 0, 2*enough)
	if err != nil {
		return err
	}
	text, err := disk.OpenText(r.path)
	if err != nil {
		return err
	}
	defer text.Close()
	start, err := io.ReadAll(io.LimitReader(text, enough))
	if err != nil || len(start) > 0 && strings.HasPrefix(strings.TrimPrefix(raw, "\ufeff"), string(start)) {
		return err
	}
	r.text, err = io.ReadAll(io.MultiReader(bytes.NewReader(start), text))
	r.size = int64(len(r.text))
	return err
}

// readAt returns up to size bytes, which last until their room is used again, and whether they reach the end of the file.
func (r *reader) readAt(room *[]byte, offset int64, size int) (text string, last bool, err error) {
	var from io.ReaderAt = bytes.NewReader(r.text)
	if r.text == nil {
		f, err := os.Open(r.path)
		if err != nil {
			return "", false, err
		}
		defer f.Close()
		from = f
	}
	length := int(max(0, min(int64(size), r.size-offset)))
	*room = slices.Grow((*room)[:0], length)
	if count, err := from.ReadAt((*room)[:length], offset); count < length {
		return "", false, err
	}
	return unsafe.String(unsafe.SliceData(*room), length), offset+int64(length) >= r.size, nil
}
