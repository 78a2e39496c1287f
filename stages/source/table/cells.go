package table

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/x448/float16"

	"github.com/baum-pipelines/baum/plugins/data"
)

// These convert the cells of typed formats, so that a value means the same in each.

// MostDigits is how many decimal digits a float64 always keeps.
const MostDigits = 15

// LongDecimals describes a column of decimals with more digits than that. It is text, unless asked for as numbers.
func LongDecimals(name string) Field {
	return Field{Name: name, Type: data.Type{Kind: data.Text}, Loose: true, Numeric: true, Long: true}
}

// DecimalText gives every digit of unscaled / 10^scale.
func DecimalText(unscaled *big.Int, scale int) string {
	const mostScale = 100 // No sound type has more, and the digits would fill the memory.
	if scale == 0 {
		return unscaled.String()
	}
	if max(scale, -scale) > mostScale {
		return fmt.Sprintf("%de%d", unscaled, -scale)
	}
	exact, _ := new(big.Rat).SetString(fmt.Sprintf("%de%d", unscaled, -scale))
	digits, _ := exact.FloatPrec()
	return exact.FloatString(digits)
}

// BytesText is a cell of bytes as text: itself if it is such, and else its hexadecimal digits.
func BytesText(cell string) string {
	if utf8.ValidString(cell) && !strings.Contains(cell, "\x00") {
		return cell
	}
	return fmt.Sprintf("0x%x", cell)
}

// UUIDText writes 16 bytes as a UUID.
func UUIDText(cell string) string { return uuid.UUID([]byte(cell)).String() }

// Respell rewrites each of a column's symbols.
func Respell(c *data.Column, spell func(string) string) {
	for i, symbol := range c.Symbols {
		c.Symbols[i] = spell(symbol)
	}
}

// Numbers returns a column's cells as numbers. Times count in seconds.
func Numbers(c *data.Column) ([]float64, error) {
	if c.Kind == data.Number {
		return c.Numbers, nil
	}
	if c.Kind == data.Integer {
		return floats(nil, c.Integers), nil
	}
	numbers, spelt := make([]float64, c.Len()), make([]float64, len(c.Symbols))
	for i, symbol := range c.Symbols {
		number, err := strconv.ParseFloat(symbol, 64)
		if IsGap(symbol) {
			number = math.NaN()
		} else if err != nil {
			return nil, fmt.Errorf("%q is not a number; if the column holds text, list it in symbols", symbol)
		}
		spelt[i] = number
	}
	for i := range numbers {
		numbers[i] = c.Number(i)
		switch {
		case c.Kind == data.Text && !c.IsNull(i):
			numbers[i] = spelt[c.Integers[i]]
		case c.Kind == data.Time:
			numbers[i] *= c.Tick.Seconds()
		}
	}
	return numbers, nil
}

// floats converts integers, in some room if that is large enough.
func floats(room []float64, integers []int64) []float64 {
	room = slices.Grow(room[:0], len(integers))[:len(integers)]
	for i, v := range integers {
		room[i] = float64(v)
		if v == data.Null {
			room[i] = math.NaN()
		}
	}
	return room
}

// Lists pads a list column's empty cells with missing values, given each cell's length.
func Lists(values []float64, lengths []int) ([]float64, error) {
	width := max(1, slices.Max(lengths))
	if len(values) == width*len(lengths) {
		return values, nil
	}
	padded, gap := make([]float64, 0, width*len(lengths)), slices.Repeat([]float64{math.NaN()}, width)
	for row, length := range lengths {
		switch cell := values[:length]; {
		case length == width:
			padded = append(padded, cell...)
		case length == 0 || length == 1 && math.IsNaN(cell[0]):
			padded = append(padded, gap...)
		default:
			return nil, fmt.Errorf("a list has %d values where others have %d (row %d of its part); a list column must be vectors of one length", length, width, row+1)
		}
		values = values[length:]
	}
	return padded, nil
}

// Bit is a truth as a column holds it.
func Bit(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

// Decimal returns the number nearest to unscaled / 10^scale.
func Decimal(unscaled *big.Int, scale int) float64 {
	if unscaled.BitLen() <= 53 && scale >= 0 && scale <= 22 { // Both are exact, so the quotient is rounded once.
		return float64(unscaled.Int64()) / math.Pow10(scale)
	}
	number, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", unscaled, -scale), 64)
	return number
}

// Half widens a 16-bit float. Arrow's own conversion gets the denormal ones wrong.
func Half(bits uint16) float64 { return float64(float16.Frombits(bits).Float32()) }
