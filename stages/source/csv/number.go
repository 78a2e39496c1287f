package csv

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/source/table"
)

var (
	decimalComma = regexp.MustCompile(`^[-+]?\d*,\d+([eE][-+]?\d+)?$`)
	// These group thousands with one mark, and may have decimals after the other.
	groupedByComma = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoint = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)

	errAmbiguous = errors.New(`could have thousands or decimals; set decimal = "." or ","`)
)

// A mark is how a column writes its decimals.
type mark struct {
	decimal string // "" if nothing says
	given   bool   // by the user
}

// decimalMarks finds each column's mark from its first cell that can be read only one way. A column with none takes
// that of the others, unless commas set them apart.
func (r *reader) decimalMarks(sample [][]string) []mark {
	marks, usual := make([]mark, len(r.names)), ""
	for column := range marks {
		for i, numeric := 0, r.isNumeric(sample, column); numeric && i < len(sample) && marks[column].decimal == ""; i++ {
			if column < len(sample[i]) {
				marks[column].decimal = markOf(sample[i][column])
			}
		}
		usual = cmp.Or(usual, marks[column].decimal)
	}
	for column := range marks {
		if r.Decimal != "" {
			marks[column] = mark{r.Decimal, true}
		} else if r.separator != ',' {
			marks[column].decimal = cmp.Or(marks[column].decimal, usual, map[byte]string{';': ","}[r.separator])
		}
	}
	return marks
}

func markOf(cell string) string {
	if !strings.ContainsAny(cell, ".,") {
		return ""
	}
	byComma, byPoint := groupedByComma.MatchString(cell), groupedByPoint.MatchString(cell)
	switch comma, point := decimalComma.MatchString(cell), strings.Contains(cell, ".") && isNumber(cell); {
	case comma && !byComma, byPoint && strings.Contains(cell, ","):
		return ","
	case point && !byPoint, byComma && !comma:
		return "."
	}
	return ""
}

// number reads a cell of a column of numbers.
func (r *reader) number(cell string, m mark) (float64, error) {
	if cell == "" {
		return math.NaN(), nil
	}
	plain := cell
	if m.decimal == "," {
		if strings.Contains(cell, ".") && groupedByPoint.MatchString(cell) {
			plain = strings.ReplaceAll(cell, ".", "")
			if !m.given && !strings.Contains(cell, ",") {
				return 0, fmt.Errorf("%q %w", cell, errAmbiguous)
			}
		}
		plain = strings.Replace(plain, ",", ".", 1)
	}
	number, err := strconv.ParseFloat(plain, 64)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return number, nil
	}
	// The rest is rare, and may be slow.
	tidy := strings.ReplaceAll(strings.TrimSpace(cell), "−", "-")
	switch {
	case tidy != cell:
		return r.number(tidy, m)
	case table.IsGap(cell) || slices.Contains(r.missing, cell):
		return math.NaN(), nil
	case strings.EqualFold(cell, "true"), strings.EqualFold(cell, "false"):
		return float64(table.Bit(strings.EqualFold(cell, "true"))), nil
	}
	switch grouped, decimal := groupedByComma.MatchString(cell), decimalComma.MatchString(cell); {
	case m.decimal == "" && grouped && decimal:
		return 0, fmt.Errorf("%q %w", cell, errAmbiguous)
	case m.decimal != "," && grouped:
		return strconv.ParseFloat(strings.ReplaceAll(cell, ",", ""), 64)
	case m.decimal == "" && (decimal || markOf(cell) == ","):
		return r.number(cell, mark{decimal: ","})
	}
	return 0, fmt.Errorf("%s is not a number; if it stands for a missing one, list it in missing", trees.Brief(clean(cell, m)))
}
