package arrow

import (
	"math"
	"math/big"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

func fieldsOf(schema *arrow.Schema) []table.Field {
	fields := make([]table.Field, schema.NumFields())
	for i, f := range schema.Fields() {
		list, isList := f.Type.(arrow.ListLikeType)
		t, readable := typeOf(f.Type)
		if isList {
			t, readable = typeOf(list.Elem())
			t, readable = data.Type{}, readable && t.Kind != data.Text
		}
		fields[i] = table.Field{Name: f.Name, Type: t, List: isList, Blank: f.Type.ID() == arrow.NULL}
		if isLongDecimal(f.Type) {
			fields[i] = table.LongDecimals(f.Name)
		}
		if !readable {
			fields[i].Unread = f.Type.String()
		}
	}
	return fields
}

func typeOf(t arrow.DataType) (_ data.Type, readable bool) {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return typeOf(t.ValueType)
	case *arrow.TimestampType:
		return data.Type{Kind: data.Time, Tick: t.Unit.Multiplier(), UTC: t.TimeZone != ""}, true
	case *arrow.Date32Type, *arrow.Date64Type:
		return data.Type{Kind: data.Date}, true
	case *arrow.BooleanType:
		return data.Type{Kind: data.Boolean}, true
	case *arrow.Uint64Type:
		return data.Type{Kind: data.Unsigned}, true
	case arrow.TemporalWithUnit:
		return data.Type{Kind: data.Integer, Tick: t.TimeUnit().Multiplier()}, true
	case arrow.BinaryDataType, *arrow.FixedSizeBinaryType:
		return data.Type{Kind: data.Text}, true
	}
	if arrow.IsInteger(t.ID()) {
		return data.Type{Kind: data.Integer}, true
	}
	return data.Type{}, arrow.IsFloating(t.ID()) || t.ID() == arrow.FLOAT16 || arrow.IsDecimal(t.ID()) || t.ID() == arrow.NULL
}

// cells converts each value that is not null.
func cells[T any](a arrow.Array, null T, value func(i int) T) []T {
	if buffers := a.Data().Buffers(); len(buffers) > 1 && a.Len() > 0 && (buffers[1] == nil || a.Len() > 8*buffers[1].Len()) {
		panic("a column claims more values than it holds")
	}
	converted, nulls := make([]T, a.Len()), a.NullN() > 0
	for i := range converted {
		converted[i] = null
		if !nulls || a.IsValid(i) {
			converted[i] = value(i)
		}
	}
	return converted
}

type integers[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64] interface {
	arrow.Array
	Value(i int) T
}

func whole[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](a integers[T]) []int64 {
	return cells(a, data.Null, func(i int) int64 { return int64(a.Value(i)) })
}

func isLongDecimal(t arrow.DataType) bool {
	decimal, ok := t.(arrow.DecimalType)
	return ok && decimal.GetPrecision() > table.MostDigits
}

// cellsOf converts a whole field.
func cellsOf(field arrow.Field, a arrow.Array, numbers bool) (*data.Column, error) {
	if isLongDecimal(field.Type) && !numbers {
		var dictionary data.Dictionary
		codes := cells(a, data.Null, func(i int) int64 { return dictionary.Code(table.DecimalText(decimalAt(a, i))) })
		return &data.Column{Type: data.Type{Kind: data.Text}, Integers: codes, Symbols: dictionary.Symbols}, nil
	}
	c, err := columnOf(a)
	if err != nil {
		return nil, err
	}
	stored := field.Type
	if dictionary, ok := stored.(*arrow.DictionaryType); ok {
		stored = dictionary.ValueType
	}
	if extension, _ := field.Metadata.GetValue(ipc.ExtensionTypeKeyName); extension == "arrow.uuid" {
		table.Respell(c, table.UUIDText)
	} else if text, ok := stored.(arrow.BinaryDataType); !ok || !text.IsUtf8() {
		table.Respell(c, table.BytesText)
	}
	return c, nil
}

func decimalAt(a arrow.Array, i int) (unscaled *big.Int, scale int) {
	scale = int(a.DataType().(arrow.DecimalType).GetScale())
	if wide, ok := a.(*array.Decimal256); ok {
		return wide.Value(i).BigInt(), scale
	}
	return a.(*array.Decimal128).Value(i).BigInt(), scale
}

func columnOf(a arrow.Array) (*data.Column, error) {
	switch a := a.(type) {
	case array.ListLike:
		return listOf(a)
	case *array.Dictionary:
		values, err := columnOf(a.Dictionary())
		if err != nil {
			return nil, err
		}
		if values.Kind == data.Number {
			values.Numbers = cells(a.Indices(), math.NaN(), func(i int) float64 { return values.Numbers[a.GetValueIndex(i)] })
		} else {
			values.Integers = cells(a.Indices(), data.Null, func(i int) int64 { return values.Integers[a.GetValueIndex(i)] })
		}
		return values, nil
	}
	t, _ := typeOf(a.DataType())
	if t.Kind == data.Number {
		return &data.Column{Numbers: cells(a, math.NaN(), numberOf(a))}, nil
	}
	var dictionary data.Dictionary
	c := &data.Column{Type: t, Integers: integersOf(a, &dictionary)}
	c.Symbols = dictionary.Symbols
	return c, nil
}

func numberOf(a arrow.Array) func(int) float64 {
	switch a := a.(type) {
	case *array.Float64:
		return a.Value
	case *array.Float32:
		return func(i int) float64 { return float64(a.Value(i)) }
	case *array.Float16:
		return func(i int) float64 { return table.Half(a.Value(i).Uint16()) }
	case *array.Decimal128, *array.Decimal256:
		return func(i int) float64 { return table.Decimal(decimalAt(a, i)) }
	}
	return func(int) float64 { return math.NaN() }
}

func integersOf(a arrow.Array, dictionary *data.Dictionary) []int64 {
	switch a := a.(type) {
	case *array.Int8:
		return whole(a)
	case *array.Int16:
		return whole(a)
	case *array.Int32:
		return whole(a)
	case *array.Int64:
		return whole(a)
	case *array.Uint8:
		return whole(a)
	case *array.Uint16:
		return whole(a)
	case *array.Uint32:
		return whole(a)
	case *array.Uint64:
		return whole(a)
	case *array.Timestamp:
		return whole(a)
	case *array.Duration:
		return whole(a)
	case *array.Time32:
		return whole(a)
	case *array.Time64:
		return whole(a)
	case *array.Date32:
		return whole(a)
	case *array.Date64:
		return cells(a, data.Null, func(i int) int64 { return int64(arrow.Date32FromTime(a.Value(i).ToTime())) })
	case *array.Boolean:
		return cells(a, data.Null, func(i int) int64 { return table.Bit(a.Value(i)) })
	}
	if binary, ok := a.(interface{ Value(i int) []byte }); ok {
		return cells(a, data.Null, func(i int) int64 { return dictionary.CodeOf(binary.Value(i)) })
	}
	return cells(a, data.Null, func(i int) int64 { return dictionary.Code(a.ValueStr(i)) })
}

func listOf(a array.ListLike) (*data.Column, error) {
	elements, err := columnOf(a.ListValues())
	if err != nil {
		return nil, err
	}
	all, err := table.Numbers(elements)
	if err != nil {
		return nil, err
	}
	numbers, lengths := make([]float64, 0, len(all)), make([]int, a.Len())
	for i := range lengths {
		if a.IsValid(i) {
			start, end := a.ValueOffsets(i)
			numbers = append(numbers, all[start:end]...)
			lengths[i] = int(end - start)
		}
	}
	numbers, err = table.Lists(numbers, lengths)
	return &data.Column{Numbers: numbers}, err
}
