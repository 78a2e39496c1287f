package data

import (
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/memory"
)

// Groups numbers the distinct values in order of first appearance. It returns each cell's number, or -1 for a missing
// cell, and the first cell of each group.
func (c *Column) Groups() (groups []int32, firsts []int) {
	groups = memory.Allocate[int32](c.Len())
	numbers, lastKey, last := map[int64]int32{Null: -1}, int64(Null), int32(-1)
	for i := range groups {
		if key := c.Key(i); key != lastKey {
			number, known := numbers[key]
			if !known {
				number, firsts = int32(len(firsts)), append(firsts, i)
				numbers[key] = number
			}
			lastKey, last = key, number
		}
		groups[i] = last
	}
	return groups, firsts
}

// Categories is like Groups, but numbers the values in sorted order and returns them as text.
func (c *Column) Categories() (codes []int32, names []string) {
	codes, firsts := c.Groups()
	slices.SortFunc(firsts, c.Compare)
	ranks := make([]int32, len(firsts))
	for rank, first := range firsts {
		ranks[codes[first]], names = int32(rank), append(names, c.Text(first))
	}
	for i, code := range codes {
		if code >= 0 {
			codes[i] = ranks[code]
		}
	}
	return codes, names
}

// A Dictionary numbers texts in order of first appearance.
type Dictionary struct {
	Symbols []string
	codes   map[string]int64
}

// Code returns the number of a text. It keeps a copy, so the text may live in a buffer.
func (d *Dictionary) Code(text string) int64 {
	code, known := d.codes[text]
	if !known {
		if d.codes == nil {
			d.codes = map[string]int64{}
		}
		text, code = strings.Clone(text), int64(len(d.Symbols))
		d.codes[text], d.Symbols = code, append(d.Symbols, text)
	}
	return code
}

// CodeOf is Code for bytes.
func (d *Dictionary) CodeOf(text []byte) int64 {
	if code, known := d.codes[string(text)]; known {
		return code
	}
	return d.Code(string(text))
}
