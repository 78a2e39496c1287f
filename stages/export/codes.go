package export

import (
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
)

// withCodesAsText replaces the columns of numbers whose spelling a typed file would lose, such as 1.9 and 1.10.
func withCodesAsText(columns []*data.Column) []*data.Column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		if c.Kind == data.Number && c.Spelling != nil && (hasTellingZeros(c.Spelling.Symbols) || slices.ContainsFunc(c.Spelling.Symbols, isTooLong)) {
			columns[i] = new(*c.Spelling)
			columns[i].Name = c.Name
		}
	}
	return columns
}

// hasTellingZeros reports whether a number ends in a zero that may be a part of its name. Measurements with a fixed count
// of decimals have such zeros too, but show themselves by cells that no release or section is numbered as: 1.05, -1.5, 1.125.
func hasTellingZeros(numbers []string) bool {
	lengths, zeros, measured := map[int]bool{}, false, false
	for _, number := range numbers {
		_, decimals, found := strings.Cut(number, ".")
		if found && !strings.ContainsAny(decimals, "eE") {
			lengths[len(decimals)] = true
			zeros = zeros || len(decimals) > 1 && strings.HasSuffix(decimals, "0")
			measured = measured || number[0] == '-' || len(decimals) > 2 || strings.HasPrefix(decimals, "0")
		}
	}
	return zeros && (len(lengths) > 1 || !measured)
}

// isTooLong reports whether a number has more digits than any float64 needs. Programs print those with an exponent.
func isTooLong(number string) bool {
	const mostDigits = 17
	return len(number) > mostDigits && !strings.ContainsAny(number, "eE") && len(strings.Trim(strings.Replace(number, ".", "", 1), "-0")) > mostDigits
}
