package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// decodeRuns fills dst with small numbers of some width in bits. They come in runs: of one number, or of groups of
// eight that are packed. On a damaged page it panics, as Arrow's decoders do.
func decodeRuns[T int16 | uint32](dst []T, encoded []byte, width int) {
	for d := cursor(encoded); len(dst) > 0; {
		header := d.unsigned()
		count := int(min(header>>1, uint64(len(dst))))
		if header%2 == 0 {
			number := T(bitsAt(d.take((width+7)/8), 0, width))
			for i := range dst[:count] {
				dst[i] = number
			}
		} else {
			packed := d
			d.take(min(len(d), count*width)) // Some writers leave out the last run's padding.
			count = min(8*count, len(dst))
			unpack(dst[:count], packed, width)
		}
		dst = dst[count:]
	}
}

func unpack[T int16 | uint32](dst []T, packed []byte, width int) {
	mask := uint64(1)<<width - 1
	const narrow = 15 // Four such lie within a word, even from the middle of a byte.
	for width <= narrow && len(dst) >= 8 && len(packed) >= width+8 {
		unpackFour((*[4]T)(dst), binary.LittleEndian.Uint64(packed), width, mask)
		unpackFour((*[4]T)(dst[4:]), binary.LittleEndian.Uint64(packed[width>>1:])>>(width&1*4), width, mask)
		dst, packed = dst[8:], packed[width:]
	}
	for i := range dst {
		if first := uint(i * width); first/8+8 <= uint(len(packed)) {
			dst[i] = T(binary.LittleEndian.Uint64(packed[first/8:]) >> (first % 8) & mask)
		} else {
			dst[i] = T(bitsAt(packed, i*width, width))
		}
	}
}

func unpackFour[T int16 | uint32](dst *[4]T, word uint64, width int, mask uint64) {
	shift := uint(width) % 64
	dst[0] = T(word & mask)
	dst[1] = T(word >> shift & mask)
	dst[2] = T(word >> shift >> shift & mask)
	dst[3] = T(word >> shift >> shift >> shift & mask)
}

// allDefined reports whether a page's levels are one run that has no null.
func allDefined(encoded []byte, most int16, count int) bool {
	header, size := binary.Uvarint(encoded)
	return most == 0 || most < 1<<8 && size > 0 && header%2 == 0 && header>>1 >= uint64(count) && encoded[size] == byte(most)
}

// A page's levels say how deep each value is defined, and at which depth it repeats.
type levels struct {
	left                     int  // to read
	complete                 bool // There is no null and no list, so the levels are not decoded.
	definitions, repetitions []int16
}

// readLevels decodes the levels with which a page starts. It returns the rest, and how many values that holds.
func (p *pages) readLevels(h header, contents []byte) (values []byte, count int) {
	d, l := cursor(contents), &p.levels
	section := func(most int16, size int32) []byte {
		if h.kind == dataPage && most > 0 {
			size = int32(binary.LittleEndian.Uint32(d.take(4)))
		}
		return d.take(int(size))
	}
	deepest, defined := p.column.MaxRepetitionLevel(), p.column.MaxDefinitionLevel()
	repetitions := section(deepest, h.repetitionBytes)
	definitions := section(defined, h.definitionBytes)
	l.left = int(h.values)
	l.complete = deepest == 0 && allDefined(definitions, defined, l.left)
	if l.complete {
		return d, l.left
	}
	l.definitions = slices.Grow(l.definitions[:0], l.left)[:l.left]
	decodeRuns(l.definitions, definitions, bits.Len16(uint16(defined)))
	if deepest > 0 {
		l.repetitions = slices.Grow(l.repetitions[:0], l.left)[:l.left]
		decodeRuns(l.repetitions, repetitions, bits.Len16(uint16(deepest)))
	}
	return d, countOf(l.definitions, defined)
}

func countOf(levels []int16, level int16) (count int) {
	for _, l := range levels {
		if l == level {
			count++
		}
	}
	return count
}

// takeLevels moves the next levels of the page to those of the block, which has some values already. It returns how
// many of them have a value.
func (c *chunk) takeLevels(before, count int) int {
	l, defined := &c.pages.levels, c.MaxDefinitionLevel()
	l.left -= count
	if l.complete {
		return count
	}
	for len(c.definitions) < before { // Complete pages left these out.
		c.definitions = append(c.definitions, defined)
	}
	first := len(l.definitions) - l.left - count
	c.definitions = append(c.definitions, l.definitions[first:][:count]...)
	if c.MaxRepetitionLevel() > 0 {
		c.repetitions = append(c.repetitions, l.repetitions[first:][:count]...)
	}
	return countOf(c.definitions[before:], defined)
}
