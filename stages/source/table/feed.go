package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// longestRecord is the most bytes that one record of a stream of text may have.
const longestRecord = 1 << 24

// A Feed is text that is still arriving.
type Feed struct {
	From  io.Reader
	Text  []byte // what has come, and is not taken
	Ended bool
}

// More waits for more text, and takes whatever has come.
func (f *Feed) More() error {
	const most = 1 << 18
	if len(f.Text) > longestRecord {
		return fmt.Errorf("a record is longer than the limit of %d bytes, or opens a quote that it never closes", longestRecord)
	}
	f.Text = slices.Grow(f.Text, most)
	count, err := f.From.Read(f.Text[len(f.Text):][:most])
	f.Text = f.Text[:len(f.Text)+count]
	if errors.Is(err, io.EOF) {
		f.Ended = true
		return nil
	}
	return err
}

// Lines counts the bytes of the lines that are whole.
func (f *Feed) Lines() int {
	if f.Ended {
		return len(f.Text)
	}
	return bytes.LastIndexByte(f.Text, '\n') + 1
}

// Take removes the first bytes, and returns a copy of them.
func (f *Feed) Take(count int) []byte {
	taken := bytes.Clone(f.Text[:count])
	f.Text = f.Text[:copy(f.Text, f.Text[count:])]
	return taken
}
