package csv

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// scanNumber reads the number that starts at a place, such as -1.5e3, with the bits that strconv gives. It returns
// where that ends. If there is none, or the text has too few bytes left, it gives NaN and the same place.
func scanNumber(text string, start int, point byte) (number float64, end int) {
	const window, mostDigits = 64, 19
	if len(text)-start < window {
		return math.NaN(), start
	}
	w := (*[window]byte)(unsafe.Slice(unsafe.StringData(text[start:]), window))
	var at, sign uint
	if w[0] == '-' {
		sign = 1
	}
	var digits uint64
	for at = sign; w[at]-'0' < 10 && at < mostDigits; at++ {
		digits = 10*digits + uint64(w[at]-'0')
	}
	count, exponent := at-sign, 0
	if w[at] == point {
		at++
		first := at
		value, run := eightDigits(binary.LittleEndian.Uint64(w[at:]))
		digits, at = digits*tens[run]+value, at+run
		// Long fractions end on either side of 16 digits, so a branch there would be mispredicted.
		if run == 8 {
			second, secondRun := eightDigits(binary.LittleEndian.Uint64(w[at:]))
			third, thirdRun := eightDigits(binary.LittleEndian.Uint64(w[at+8:]) & -uint64(secondRun/8))
			digits = (digits*tens[secondRun]+second)*tens[thirdRun] + third
			at += secondRun + thirdRun
		}
		count += at - first
		exponent = -int(at - first)
	}
	if count == 0 {
		return math.NaN(), start
	}
	if w[at]|0x20 == 'e' {
		shift, length := scanExponent(w[at+1:][:4])
		exponent += shift
		at += length
	}
	end = start + int(at)
	if count <= mostDigits {
		if magnitude, sure := nearest(digits, exponent); sure {
			return math.Float64frombits(magnitude | uint64(sign)<<63), end
		}
	}
	number, _ = strconv.ParseFloat(strings.Replace(text[start:end], ",", ".", 1), 64) // Out of range, it gives infinity.
	return number, end
}

var tens = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// eightDigits reads the digits with which eight bytes start, the first in the lowest byte.
func eightDigits(bytes uint64) (value uint64, count uint) {
	const each = 0x0101010101010101
	value = bytes ^ '0'*each
	others := (value + (0x80-10)*each | value) & (0x80 * each)
	count = uint(bits.TrailingZeros64(others)) / 8
	value <<= 64 - 8*count
	// Neighbours join: digits into pairs, pairs into fours, and those into one.
	value = value * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	value = value * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return value * (10000<<32 + 1) >> 32, count
}

// scanExponent reads what follows an e. The length counts the e, and is 0 if no digit follows.
func scanExponent(text []byte) (exponent int, length uint) {
	signed := 0
	if text[0] == '-' || text[0] == '+' {
		signed = 1
	}
	for i := signed; i < len(text) && text[i]-'0' < 10; i++ {
		exponent = 10*exponent + int(text[i]-'0')
		length = uint(i) + 2
	}
	if text[0] == '-' {
		return -exponent, length
	}
	return exponent, length
}

// A power of ten lies in [leading, leading+1) × 2^(exponent−64), where leading has its top bit set.
type power struct {
	leading  uint64
	exponent int
}

const leastPower = -64

var (
	powers     [-2 * leastPower]power
	fillPowers = sync.OnceFunc(func() {
		for i := range powers {
			value, _ := new(big.Rat).SetString("1e" + strconv.Itoa(i+leastPower))
			truncated := new(big.Float).SetPrec(64).SetMode(big.ToZero).SetRat(value)
			powers[i].exponent = truncated.MantExp(truncated)
			powers[i].leading, _ = truncated.SetMantExp(truncated, 64).Uint64()
		}
	})
)

// nearest returns the bits of the float64 nearest to digits × 10^exponent, by Eisel and Lemire's method. The product's
// leading 64 bits fall short by less than 3 in their last place, so it is sure unless they lie that near a tie.
func nearest(digits uint64, exponent int) (magnitude uint64, sure bool) {
	if digits == 0 || uint(exponent-leastPower) >= uint(len(powers)) {
		return 0, digits == 0
	}
	p := powers[exponent-leastPower]
	zeros := bits.LeadingZeros64(digits)
	product, low := bits.Mul64(digits<<zeros, p.leading)
	short := 1 - product>>63
	product = product<<short | low>>63&short
	const half, bias = 1 << 10, 1023
	biased := uint64(p.exponent+63-zeros+bias) - short
	// The leading bit adds 1 to the exponent's field, and so may rounding up.
	return (biased-1)<<52 + (product>>10+1)>>1, half-product%(2*half) > 3
}
