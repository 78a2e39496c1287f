package csv

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
)

var (
	decimalComma = regexp.MustCompile(`^[-+]?\d*,\d+([eE][-+]?\d+)?$`)
	// These group thousands with one mark, and may have decimals after the other.
	groupedByComma = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoint = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)

	errAmbiguous = errors.New(`could have thousands or decimals; set decimal = "." or ","`)
)

// decimalMark finds the mark from the first cell that can be read only one way. It gives "" if there is none.
func decimalMark(sample [][]string, separator byte) string {
	commas := false
	for _, cell := range slices.Concat(sample...) {
		byComma, byPoint := groupedByComma.MatchString(cell), groupedByPoint.MatchString(cell)
		comma, point := decimalComma.MatchString(cell), strings.Contains(cell, ".") && isNumber(cell)
		switch {
		case comma && !byComma, byPoint && !point:
			return ","
		case point && !byPoint, byComma && !comma:
			return "."
		}
		commas = commas || comma
	}
	if commas && separator == ';' {
		return ","
	}
	return ""
}

// number reads a cell of a column of numbers.
func (r *reader) number(cell string) (float64, error) {
	if cell == "" {
		return math.NaN(), nil
	}
	plain := cell
	if r.Decimal == "," {
		if strings.Contains(cell, ".") && groupedByPoint.MatchString(cell) {
			plain = strings.ReplaceAll(cell, ".", "")
		}
		plain = strings.Replace(plain, ",", ".", 1)
	}
	number, err := strconv.ParseFloat(plain, 64)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return number, nil
	}
	// The rest is rare, and may be slow.
	tidy := strings.ReplaceAll(strings.TrimSpace(cell), "−", "-")
	switch grouped, decimal := groupedByComma.MatchString(cell), decimalComma.MatchString(cell); {
	case tidy != cell:
		return r.number(tidy)
	case slices.Contains([]string{"", "na", "n/a", "#n/a", "null"}, strings.ToLower(cell)) || slices.Contains(r.missing, cell):
		return math.NaN(), nil
	case r.Decimal == "" && grouped && decimal:
		return 0, fmt.Errorf("%q %w", cell, errAmbiguous)
	case r.Decimal != "," && grouped:
		return strconv.ParseFloat(strings.ReplaceAll(cell, ",", ""), 64)
	case r.Decimal == "" && decimal:
		return strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	case strings.EqualFold(cell, "true"):
		return 1, nil
	case strings.EqualFold(cell, "false"):
		return 0, nil
	}
	return 0, fmt.Errorf("%s is not a number; if it stands for a missing one, list it in missing", plugins.Brief(r.clean(cell)))
}
