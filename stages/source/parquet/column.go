package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"math/big"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

var buffers = sync.Pool{New: func() any { return memory.NewResizableBuffer(memory.DefaultAllocator) }}

// A chunk is a column's part of a row group.
type chunk struct {
	*schema.Column
	count                    int // of values, with nulls
	definitions, repetitions []int16
	err                      error
}

func readColumn(group *file.RowGroupReader, c *schema.Column, index int, field table.Field) (*data.Column, error) {
	const mostValues = 1 << 30
	described, err := group.MetaData().ColumnChunk(index)
	if err != nil {
		return nil, err
	}
	ch := &chunk{Column: c, count: int(described.NumValues())}
	if rows := int(group.NumRows()); ch.count < rows || ch.count > mostValues || !field.List && ch.count != rows {
		return nil, errCount
	}
	pages, err := group.GetColumnPageReader(index)
	if err != nil {
		return nil, err
	}
	column := ch.decode(file.NewColumnReader(c, &plainPages{PageReader: pages, column: c}, memory.DefaultAllocator, &buffers))
	if ch.err != nil || !field.List {
		return column, ch.err
	}
	lengths := make([]int, 0, group.NumRows())
	for _, repetition := range ch.repetitions {
		if repetition == 0 {
			lengths = append(lengths, 0)
		}
		lengths[len(lengths)-1]++
	}
	numbers, err := table.Numbers(column)
	if len(lengths) != int(group.NumRows()) {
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

// values returns the values that are not null. It counts them,
// since an error in a page only ends the column early.
func values[T any](c *chunk, r batchReader[T]) []T {
	if c.MaxDefinitionLevel() > 0 {
		c.definitions = make([]int16, c.count)
	}
	if c.MaxRepetitionLevel() > 0 {
		c.repetitions = make([]int16, c.count)
	}
	found := make([]T, c.count)
	levels, count, err := r.ReadBatch(int64(c.count), found, c.definitions, c.repetitions)
	nulls := 0
	for _, level := range c.definitions {
		if level != c.MaxDefinitionLevel() {
			nulls++
		}
	}
	if c.err = errors.Join(err, r.Err()); c.err == nil && (int(levels) != c.count || count+nulls != c.count) {
		c.err = errCount
	}
	return found[:count]
}

// spread moves values out to their cells, and puts nulls between.
func spread[T any](c *chunk, found []T, null T) []T {
	next := len(found) - 1
	found = found[:c.count]
	for i := c.count - 1; i > next && c.err == nil; i-- {
		if found[i] = null; c.definitions[i] == c.MaxDefinitionLevel() {
			found[i], next = found[next], next-1
		}
	}
	return found
}

func convert[T, U any](c *chunk, found []T, one func(T) U) []U {
	converted := make([]U, len(found), c.count)
	for i, v := range found {
		converted[i] = one(v)
	}
	return converted
}

func (c *chunk) decode(reader file.ColumnChunkReader) *data.Column {
	column := &data.Column{Type: typeOf(c.Column)}
	switch r := reader.(type) {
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
	if decimal, ok := c.LogicalType().(*schema.DecimalLogicalType); ok && column.Numbers == nil {
		column.Numbers = convert(c, column.Integers, func(v int64) float64 { return table.Decimal(big.NewInt(v), int(decimal.Scale())) })
	}
	if column.Kind == data.Number {
		column.Numbers, column.Integers = spread(c, column.Numbers, math.NaN()), nil
	} else {
		column.Integers = spread(c, column.Integers, data.Null)
	}
	return column
}

func decodeBytes[T ~[]byte](c *chunk, found []T, column *data.Column) {
	var dictionary data.Dictionary
	switch logical := c.LogicalType().(type) {
	case schema.Float16LogicalType:
		column.Numbers = convert(c, found, func(v T) float64 { return table.Half(uint16(v[0]) | uint16(v[1])<<8) })
	case *schema.DecimalLogicalType:
		var unscaled, wrap big.Int
		column.Numbers = convert(c, found, func(v T) float64 {
			if unscaled.SetBytes(v); len(v) > 0 && v[0] >= 0x80 { // two's complement
				unscaled.Sub(&unscaled, wrap.Lsh(wrap.SetInt64(1), uint(8*len(v))))
			}
			return table.Decimal(&unscaled, int(logical.Scale()))
		})
	case schema.UUIDLogicalType:
		column.Integers = convert(c, found, func(v T) int64 { return dictionary.Code(hex.EncodeToString(v)) })
	default:
		column.Integers = convert(c, found, func(v T) int64 { return dictionary.CodeOf(v) })
	}
	column.Symbols = dictionary.Symbols
}

// int96Micros reads the nanoseconds of a Julian day. Microseconds reach the year 9999, which people use for "never".
func int96Micros(v parquet.Int96) int64 {
	const epochDay = 2440588
	return (int64(binary.LittleEndian.Uint32(v[8:]))-epochDay)*24*60*60*1e6 + int64(binary.LittleEndian.Uint64(v[:]))/1e3
}
