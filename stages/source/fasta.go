package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// FASTA is source "fasta".
var FASTA = declare[fastaArguments]("fasta", "Reads FASTA files, which may be packed by gzip. Each record is a sequence of the feature symbol, in upper case, with the columns file, id and description.")

type fastaArguments struct {
	table.Files
	Header  string   `baum:"header" help:"Makes columns of each record's header line, as in \"{id} family={family}\"."`
	Missing []string `baum:"missing" help:"Symbols that stand for an unknown one, such as \"N\"."`
}

func (a *fastaArguments) Reads(dir string) ([]plugins.File, error) {
	return a.Find(dir, Extensions["fasta"]...)
}

// read goes through the files twice: once to count, so that a genome need not be held twice.
func (a *fastaArguments) read(ctx context.Context, run *plugins.Run, files []plugins.File) (*data.Set, error) {
	var r records
	var empty []string
	for _, file := range files {
		if err := table.Guard(file.Name, func() error { return a.count(ctx, file, &r, &empty) }); err != nil {
			return nil, err
		}
	}
	if len(r.places) == 0 {
		return nil, fmt.Errorf("%s has no record with any letters", files[0].Name)
	}
	if len(empty) > 0 {
		run.Warnf("%d records have no letters, so they make no sequence: %s", len(empty), blame.Some(empty))
	}
	set := data.Set{Features: data.NumberFeatures("symbol"), Values: memory.Allocate[float64](r.rows())[:0]}
	var symbols []string
	var codes [256]int
	for _, file := range files {
		err := scanFASTA(ctx, file.Path, func(string) {}, func(letters []byte) {
			for _, letter := range letters {
				if codes[letter] == 0 {
					symbols = append(symbols, string(letter))
					codes[letter] = len(symbols)
				}
				set.Values = append(set.Values, float64(codes[letter]-1))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if len(set.Values) != r.rows() {
		return nil, errors.New("the files changed while they were read")
	}
	table.Recode(&set, symbols, strings.Fields(strings.ToUpper(strings.Join(a.Missing, " "))))
	return r.adopt(set, a.Label, map[string]any{"missing": a.Missing})
}

// count adds a file's records to r, and the ids of those with no letters to empty.
func (a *fastaArguments) count(ctx context.Context, file plugins.File, r *records, empty *[]string) error {
	pattern, patternErr := table.NewPattern("pattern", a.Pattern)
	header, headerErr := table.NewPattern("header", a.Header)
	var headers []string
	var lengths []int
	scanErr := scanFASTA(ctx, file.Path,
		func(line string) { headers, lengths = append(headers, line), append(lengths, 0) },
		func(letters []byte) { lengths[len(lengths)-1] += len(letters) })
	ownNames, ownValues, nameErr := table.NameColumns(file.Name, pattern)
	if err := cmp.Or(patternErr, headerErr, scanErr, nameErr); err != nil {
		return err
	}
	if len(headers) == 0 {
		return errors.New("the file has no records")
	}
	for i, line := range headers {
		id, description, _ := strings.Cut(strings.Replace(line, "\t", " ", 1), " ")
		if lengths[i] == 0 {
			*empty = append(*empty, id)
			continue
		}
		names := append([]string{"file", "id", "description"}, ownNames...)
		values := append([]string{file.Name, id, strings.TrimSpace(description)}, ownValues...)
		if header != nil {
			matched, err := header.Match(line)
			if err != nil {
				return err
			}
			names, values = append(names, header.Names...), append(values, matched...)
		}
		if err := r.add(fmt.Sprintf("%s, record %q", file.Name, id), lengths[i], names, values); err != nil {
			return err
		}
	}
	return nil
}

// scanFASTA visits each header line, and the letters after it. Lines of any length take little memory.
func scanFASTA(ctx context.Context, path string, header func(string), letters func([]byte)) error {
	file, err := disk.OpenText(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, started, fresh := bufio.NewReaderSize(file, 1<<20), false, true
	for line := 1; ctx.Err() == nil; {
		piece, err := text.ReadSlice('\n')
		whole := !errors.Is(err, bufio.ErrBufferFull)
		if whole && err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("the file is truncated or damaged: %w", err)
		}
		piece = bytes.TrimSpace(bytes.TrimPrefix(piece, []byte("\ufeff")))
		switch {
		case len(piece) == 0, fresh && whole && (piece[0] == ';' || piece[0] == '#'):
		case fresh && whole && piece[0] == '>':
			header(table.UTF8(string(bytes.TrimSpace(piece[1:]))))
			started = true
		case !started:
			return fmt.Errorf(`line %d comes before any header line, which starts with ">"`, line)
		default:
			kept, ok := lettersOf(piece)
			if !ok {
				return fmt.Errorf("line %d holds a character that is not a letter, a gap or a stop", line)
			}
			letters(kept)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		fresh, line = whole, line+int(table.Bit(whole))
	}
	return ctx.Err()
}

// lettersOf drops the blanks and position numbers that some tools write, and raises the case, in place.
func lettersOf(line []byte) (kept []byte, ok bool) {
	kept = line[:0]
	for _, c := range line {
		switch {
		case 'A' <= c && c <= 'Z', c == '-', c == '*', c == '.':
			kept = append(kept, c)
		case 'a' <= c && c <= 'z':
			kept = append(kept, c-'a'+'A')
		case c != ' ' && c != '\t' && c != '\r' && (c < '0' || c > '9'):
			return nil, false
		}
	}
	return kept, true
}
