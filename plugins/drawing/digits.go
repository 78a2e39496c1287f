package drawing

import (
	"math"
	"strconv"
)

// Digits writes a number to some significant digits, and all that lie before the point. It takes more where fewer would
// make a small number look whole: 0.99996 is not 1.
func Digits(v float64, significant int) string {
	const most = 14 // Any further digit is rounding error.
	size := math.Abs(v)
	if size >= math.Pow10(significant-1) && size < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	for ; ; significant++ {
		text := strconv.FormatFloat(v, 'g', significant, 64)
		rounded, _ := strconv.ParseFloat(text, 64)
		if rounded == v || rounded != math.Trunc(rounded) || size > 10 || significant >= most {
			return text
		}
	}
}
