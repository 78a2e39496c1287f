package parquet

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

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
