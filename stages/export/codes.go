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
		if c.Kind == data.Number && c.Spelling != nil && hasTellingZeros(c.Spelling.Symbols) {
			columns[i] = new(*c.Spelling)
			columns[i].Name = c.Name
		}
	}
	return columns
}

// hasTellingZeros reports whether a number ends in a zero that no fixed count of decimals explains.
func hasTellingZeros(numbers []string) bool {
	lengths, zeros := map[int]bool{}, false
	for _, number := range numbers {
		_, decimals, found := strings.Cut(number, ".")
		if found && !strings.ContainsAny(decimals, "eE") {
			lengths[len(decimals)] = true
			zeros = zeros || len(decimals) > 1 && strings.HasSuffix(decimals, "0")
		}
	}
	return zeros && len(lengths) > 1
}
