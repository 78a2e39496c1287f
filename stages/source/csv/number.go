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
	"unicode"
	"unicode/utf8"

	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/source/table"
)

var (
	decimalComma = regexp.MustCompile(`^[-+]?\d*,\d+([eE][-+]?\d+)?$`)
	// These group thousands with one mark, and may have decimals after the other.
	groupedByComma = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoint = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)

	groupedByBlank = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([\p{Zs}'’]\d{3})+([.,]\d*)?$`)
	// The groups are a sign, a unit, the number and a unit.
	withUnit = regexp.MustCompile(`^([-+−]?)((?:[A-Z]{0,2}\p{Sc})?)\p{Zs}?([-+−]?[.,]?\d[\d.,eE'’\p{Zs}+-]*?)\p{Zs}?([%‰\p{Sc}]?)$`)

	errAmbiguous = errors.New(`could have thousands or decimals; set decimal = "." or ","`)
)

// A style is how a column writes its numbers.
type style struct {
	decimal string // the mark; "" if nothing says
	given   bool   // by the user
	unit    string // a sign of percent or of a currency
}

// markOf gives the decimal mark of a cell that can be read only one way.
func markOf(cell string) string {
	if !strings.ContainsAny(cell, ".,") {
		return ""
	}
	cell = ungrouped(cell)
	byComma, byPoint := groupedByComma.MatchString(cell), groupedByPoint.MatchString(cell)
	switch comma, point := decimalComma.MatchString(cell), strings.Contains(cell, ".") && isNumber(cell); {
	case comma && !byComma, byPoint && strings.Contains(cell, ","):
		return ","
	case point && !byPoint, byComma && !comma:
		return "."
	case byPoint && strings.Count(cell, ".") > 1 && strings.Count(cell, ".") != 3: // Four groups may be a host's address.
		return ","
	}
	return ""
}

func ungrouped(cell string) string {
	if !groupedByBlank.MatchString(cell) {
		return cell
	}
	return strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\'' || r == '’' }), "")
}

func isUnit(r rune) bool {
	return r == '%' || r == '$' || r >= utf8.RuneSelf && (r == '‰' || unicode.Is(unicode.Sc, r))
}

// cutUnit takes a sign of percent or of a currency off a number. Accountants put a loss in brackets.
func cutUnit(cell string) (bare, unit string) {
	text := table.UTF8(cell)
	if !strings.ContainsFunc(text, isUnit) {
		return cell, ""
	}
	if inner, opened := strings.CutPrefix(text, "("); opened && strings.HasSuffix(inner, ")") {
		text = "-" + strings.TrimSuffix(inner, ")")
	}
	groups := withUnit.FindStringSubmatch(text)
	if groups == nil {
		return cell, ""
	}
	return groups[1] + groups[3], groups[2] + groups[4]
}

// isAmount reports whether a cell is a number in some style.
func isAmount(cell string) bool {
	bare, _ := cutUnit(cell)
	return isNumber(bare) || groupedByComma.MatchString(bare) || groupedByPoint.MatchString(bare) || groupedByBlank.MatchString(bare)
}

// number reads a cell of a column of numbers. A percentage counts as it is written: 5% is 5.
func (r *reader) number(cell string, s style) (float64, error) {
	bare, unit := cutUnit(cell)
	number, err := r.bareNumber(bare, s)
	// Among percentages, a bare 0.5 could be 50%.
	if err == nil && unit != s.unit && (unit != "" || s.unit == "%") && math.Abs(number) > 0 && !slices.Contains(r.missing, cell) {
		return 0, fmt.Errorf("%s is not in the unit of the first cells, which is %s", trees.Brief(clean(cell)), cmp.Or(s.unit, "none"))
	}
	return number, err
}

func (r *reader) bareNumber(cell string, s style) (float64, error) {
	if cell == "" {
		return math.NaN(), nil
	}
	plain := cell
	// Where semicolons set cells apart, a point is as likely to group thousands.
	if s.decimal == "," || s.decimal == "" && r.separator == ';' {
		if strings.Contains(cell, ".") && groupedByPoint.MatchString(cell) {
			plain = strings.ReplaceAll(cell, ".", "")
			if !s.given && markOf(cell) == "" {
				return 0, fmt.Errorf("%q %w", cell, errAmbiguous)
			}
		}
	}
	if s.decimal == "," {
		plain = strings.Replace(plain, ",", ".", 1)
	}
	number, err := strconv.ParseFloat(plain, 64)
	if (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.Contains(cell, "_") {
		return number, nil
	}
	// The rest is rare, and may be slow.
	tidy := ungrouped(strings.ReplaceAll(strings.TrimSpace(table.UTF8(cell)), "−", "-"))
	switch {
	case table.IsGap(cell) || slices.Contains(r.missing, cell):
		return math.NaN(), nil
	case tidy != cell:
		return r.bareNumber(tidy, s)
	case strings.EqualFold(cell, "true"), strings.EqualFold(cell, "false"):
		return float64(table.Bit(strings.EqualFold(cell, "true"))), nil
	}
	switch grouped, decimal := groupedByComma.MatchString(cell), decimalComma.MatchString(cell); {
	case s.decimal == "" && grouped && decimal:
		return 0, fmt.Errorf("%q %w", cell, errAmbiguous)
	case s.decimal != "," && grouped:
		return strconv.ParseFloat(strings.ReplaceAll(cell, ",", ""), 64)
	case s.decimal == "" && (decimal || markOf(cell) == ","):
		return r.bareNumber(cell, style{decimal: ","})
	}
	return 0, fmt.Errorf("%s is not a number; if it stands for a missing one, list it in missing, and if the column holds text, list that in symbols", trees.Brief(clean(cell)))
}
