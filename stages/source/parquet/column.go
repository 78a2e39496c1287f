package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

var buffers = sync.Pool{New: func() any { return memory.NewResizableBuffer(memory.DefaultAllocator) }}

// A chunk is a column's part of a row group.
type chunk struct {
	*schema.Column
	reader file.ColumnChunkReader
	pages  *pages
	digits bool // Decimals are wanted as text.
	total  int  // of values, with nulls

	// Of the block in hand:
	count                    int
	found, converted         any     // room for the next block too
	definitions, repetitions []int16 // They may end early, where the rest have values.
	err                      error
}

func openChunk(f *os.File, footer *footer, group, index int) (*chunk, error) {
	const mostValues = 1 << 30
	c := &chunk{Column: footer.Schema.Column(index)}
	described := footer.RowGroups[group].Columns[index].MetaData
	if described == nil {
		return nil, fmt.Errorf("the column %q is encrypted, or the file is damaged", c.Path())
	}
	c.total = int(described.NumValues)
	rows := int(footer.RowGroups[group].NumRows)
	if c.total < rows || c.total > rows && (c.MaxRepetitionLevel() == 0 || c.total > mostValues) {
		return nil, errCount
	}
	codec, err := compress.GetCodec(compress.Compression(described.Codec))
	if err != nil {
		return nil, err
	}
	start := described.DataPageOffset
	if dictionary := described.GetDictionaryPageOffset(); dictionary > 0 && dictionary < start {
		start = dictionary
	}
	c.pages = newPages(io.NewSectionReader(f, start, footer.start-start), c.Column, codec)
	c.pages.left, c.pages.largest = c.total, described.TotalUncompressedSize
	required, err := schema.NewPrimitiveNode(c.Name(), parquet.Repetitions.Required, c.PhysicalType(), -1, int32(c.TypeLength()))
	if err != nil {
		return nil, err
	}
	c.reader = file.NewColumnReader(schema.NewColumn(required, 0, 0), c.pages, memory.DefaultAllocator, &buffers)
	return c, nil
}

// skip passes over the first rows of a column that is no list.
func (c *chunk) skip(rows int) error {
	left, err := c.pages.advance(rows)
	for ; left > 0 && err == nil; left -= blockRows {
		_, err = c.read(min(left, blockRows))
	}
	return err
}

// read reads the next rows; all of them, for a list.
func (c *chunk) read(rows int) (*data.Column, error) {
	c.count = rows
	if c.MaxRepetitionLevel() > 0 {
		c.count = c.total
	}
	column := c.decode()
	if c.err != nil || c.MaxRepetitionLevel() == 0 {
		return column, c.err
	}
	lengths := make([]int, 0, rows)
	for _, repetition := range c.repetitions {
		if repetition == 0 {
			lengths = append(lengths, 0)
		}
		lengths[len(lengths)-1]++
	}
	numbers, err := table.Numbers(column)
	if len(lengths) != rows {
		return nil, errCount
	}
	if err == nil {
		numbers, err = table.Lists(numbers, lengths)
	}
	return &data.Column{Numbers: numbers}, err
}

var errCount = errors.New("the file is damaged: the column does not have a value for each row")

type batchReader[T any] interface {
	ReadBatch(size int64, values []T, definitions, repetitions []int16) (levels int64, count int, err error)
	Err() error
}

// values returns the values that are not null. It counts them, since an error in a page only ends the column early.
func values[T any](c *chunk, r batchReader[T]) []T {
	found, _ := c.found.([]T)
	found = slices.Grow(found[:0], c.count)
	c.found = found
	c.definitions, c.repetitions = c.definitions[:0], c.repetitions[:0]
	for done := 0; done < c.count && c.err == nil; {
		if c.pages.levels.left == 0 {
			_, c.err = c.pages.advance(0)
			continue
		}
		levels := min(c.count-done, c.pages.levels.left)
		wanted := c.takeLevels(done, levels)
		done += levels
		_, count, err := r.ReadBatch(int64(wanted), found[len(found):][:wanted], nil, nil)
		c.err = errors.Join(err, r.Err())
		if c.err == nil && count != wanted {
			c.err = errCount
		}
		found = found[:len(found)+count]
	}
	return found
}

// spread moves values out to their cells, and puts nulls between.
func spread[T any](c *chunk, found []T, null T) []T {
	next := len(found) - 1
	found = found[:c.count]
	for i := c.count - 1; i > next && c.err == nil; i-- {
		found[i] = null
		if i >= len(c.definitions) || c.definitions[i] == c.MaxDefinitionLevel() {
			found[i], next = found[next], next-1
		}
	}
	return found
}

func convert[T, U any](c *chunk, found []T, one func(T) U) []U {
	converted, _ := c.converted.([]U)
	converted = slices.Grow(converted[:0], c.count)[:len(found)]
	c.converted = converted
	for i, v := range found {
		converted[i] = one(v)
	}
	return converted
}

func (c *chunk) decode() *data.Column {
	column := &data.Column{Type: typeOf(c.Column)}
	switch r := c.reader.(type) {
	case *file.Float64ColumnChunkReader:
		column.Numbers = values(c, r)
	case *file.Float32ColumnChunkReader:
		column.Numbers = convert(c, values(c, r), func(v float32) float64 { return float64(v) })
	case *file.Int64ColumnChunkReader:
		column.Integers = values(c, r)
	case *file.Int32ColumnChunkReader:
		mask := int64(-1)
		if integer, ok := c.LogicalType().(*schema.IntLogicalType); ok && !integer.IsSigned() {
			mask = math.MaxUint32
		}
		column.Integers = convert(c, values(c, r), func(v int32) int64 { return int64(v) & mask })
	case *file.Int96ColumnChunkReader:
		column.Integers = convert(c, values(c, r), func(v parquet.Int96) int64 { return int96Micros(v) })
	case *file.BooleanColumnChunkReader:
		column.Integers = convert(c, values(c, r), table.Bit)
	case *file.ByteArrayColumnChunkReader:
		decodeBytes(c, values(c, r), column)
	case *file.FixedLenByteArrayColumnChunkReader:
		decodeBytes(c, values(c, r), column)
	}
	if physical := c.PhysicalType(); c.isDecimal() && (physical == parquet.Types.Int32 || physical == parquet.Types.Int64) {
		decodeDecimals(c, column.Integers, column, big.NewInt)
	}
	if column.Kind == data.Number {
		column.Numbers, column.Integers = spread(c, column.Numbers, math.NaN()), nil
	} else {
		column.Integers = spread(c, column.Integers, data.Null)
	}
	return column
}

func (c *chunk) isDecimal() bool {
	_, ok := c.LogicalType().(*schema.DecimalLogicalType)
	return ok
}

func decodeDecimals[T any](c *chunk, found []T, column *data.Column, unscaled func(T) *big.Int) {
	scale := int(c.LogicalType().(*schema.DecimalLogicalType).Scale())
	if !c.digits {
		column.Numbers = convert(c, found, func(v T) float64 { return table.Decimal(unscaled(v), scale) })
		return
	}
	var dictionary data.Dictionary
	column.Integers = convert(c, found, func(v T) int64 { return dictionary.Code(table.DecimalText(unscaled(v), scale)) })
	column.Kind, column.Symbols = data.Text, dictionary.Symbols
}

func decodeBytes[T ~[]byte](c *chunk, found []T, column *data.Column) {
	switch c.LogicalType().(type) {
	case schema.Float16LogicalType:
		column.Numbers = convert(c, found, func(v T) float64 { return table.Half(uint16(v[0]) | uint16(v[1])<<8) })
		return
	case *schema.DecimalLogicalType:
		var unscaled, wrap big.Int
		decodeDecimals(c, found, column, func(v T) *big.Int {
			unscaled.SetBytes(v)
			if len(v) > 0 && v[0] >= 0x80 { // two's complement
				unscaled.Sub(&unscaled, wrap.Lsh(wrap.SetInt64(1), uint(8*len(v))))
			}
			return &unscaled
		})
		return
	}
	var dictionary data.Dictionary
	column.Integers = convert(c, found, func(v T) int64 { return dictionary.CodeOf(v) })
	column.Symbols = dictionary.Symbols
	switch c.LogicalType().(type) {
	case schema.UUIDLogicalType:
		table.Respell(column, table.UUIDText)
	case schema.StringLogicalType:
	default:
		table.Respell(column, table.BytesText)
	}
}

// int96Micros reads the nanoseconds of a Julian day. Microseconds reach the year 9999, which people use for "never".
func int96Micros(v parquet.Int96) int64 {
	const epochDay = 2440588
	return (int64(binary.LittleEndian.Uint32(v[8:]))-epochDay)*24*60*60*1e6 + int64(binary.LittleEndian.Uint64(v[:]))/1e3
}
