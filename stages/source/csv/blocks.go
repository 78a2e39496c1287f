package csv

import (
	"context"
	"fmt"
	"strings"

	"github.com/baum-pipelines/baum/plugins/parallel"
)

const (
	blockSize     = 1 << 20
	longestRecord = 1 << 28
)

// A block is whole records: the last ones that end before a multiple of blockSize.
type block struct {
	offset            int64
	size              int
	line, lines, rows int
	last              bool
}

// cut divides the records from an offset on into blocks.
func (r *reader) cut(offset int64, line int) (blocks []block, err error) {
	guesses := r.guessBlocks()
	for last := false; !last; {
		b := guesses[(offset+blockSize/2)/blockSize]
		if b.offset != offset || b.size == 0 {
			if b, err = r.measure(offset, line); err != nil {
				return nil, err
			}
		}
		b.line = line
		blocks = append(blocks, b)
		offset, line, last = offset+int64(b.size), line+b.lines, b.last
	}
	return blocks, nil
}

// guessBlocks measures blocks on every core, as if no quoted cell spanned lines. A guess holds if the block before
// ends where it starts.
func (r *reader) guessBlocks() []block {
	const lookBack = 1 << 14
	guesses := make([]block, r.size/blockSize+2)
	// A guess that fails is measured again in its turn, where the error has its line.
	_ = parallel.Each(context.Background(), int(r.size/blockSize), func(i int) error {
		from := int64(i+1)*blockSize - lookBack
		before, _, _ := r.readAt(new([]byte), from, lookBack)
		if end := strings.LastIndexByte(before, '\n'); end >= 0 {
			guesses[i+1], _ = r.measure(from+int64(end)+1, 0)
		}
		return nil
	})
	return guesses
}

// measure counts the records of the block that starts at an offset.
func (r *reader) measure(offset int64, line int) (block, error) {
	room := rooms.Get()
	defer rooms.Put(room)
	end := (offset + blockSize/2 + blockSize) / blockSize * blockSize
	for size := int(end - offset); ; size *= 4 {
		text, last, err := r.readAt(&room.text, offset, size)
		if err != nil {
			return block{}, err
		}
		b, err := r.count(text, line, last)
		b.offset = offset
		if err != nil || b.size > 0 || last {
			return b, err
		}
	}
}

// count measures the whole records at the start of a text.
func (r *reader) count(text string, line int, last bool) (block, error) {
	b, s := block{last: last}, scanner{dialect: r.dialect, text: text, last: last, line: line}
	for s.next(false) {
		b.rows++
	}
	b.size, b.lines = len(text)-len(s.text), s.line-line
	switch {
	case s.stray:
		return block{}, fmt.Errorf("line %d has a quote that swallows the next lines; if quotes are ordinary characters, set quotes = false, and if this is one cell, quotes = true", s.strayLine)
	case s.text != "" && (last || len(text) >= longestRecord && b.size == 0):
		return block{}, fmt.Errorf("line %d has a quote that is never closed, or is longer than %d bytes; if quotes are ordinary characters, set quotes = false", s.line, longestRecord)
	}
	return b, nil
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
