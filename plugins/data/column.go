package data

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fvbommel/sortorder"

	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Kind is what a column holds.
type Kind int

// A Number column uses Numbers. The others use Integers.
const (
	Number Kind = iota
	Integer
	Unsigned // the bits of a uint64
	Boolean
	Text // indexes in Symbols
	Date // days since 1970
	Time // ticks since 1970
)

// Null is a missing value among Integers. Among Numbers, NaN is.
const Null = math.MinInt64

// A Type is a kind with its details.
type Type struct {
	Kind Kind
	Tick time.Duration // of a Time, or of an Integer that is a duration or a time of day
	UTC  bool          // of a Time
}

// A Column is the cells of one field of a table.
type Column struct {
	Name string
	Type
	Numbers  []float64
	Integers []int64
	Symbols  []string
	Spelling *Column // the cells as text, if they were read from that; it may be nil
}

// NewColumn allocates a column.
func NewColumn(name string, t Type, cells int) *Column {
	if t.Kind == Number {
		return &Column{Name: name, Type: t, Numbers: memory.Allocate[float64](cells)}
	}
	return &Column{Name: name, Type: t, Integers: memory.Allocate[int64](cells)}
}

// NewText allocates a column of indexes in symbols.
func NewText(name string, symbols []string, cells int) *Column {
	c := NewColumn(name, Type{Kind: Text}, cells)
	c.Symbols = symbols
	return c
}

// Len counts the cells.
func (c *Column) Len() int { return len(c.Integers) + len(c.Numbers) }

// IsNull reports whether a cell is missing.
func (c *Column) IsNull(i int) bool {
	if c.Kind == Number {
		return math.IsNaN(c.Numbers[i])
	}
	return c.Integers[i] == Null
}

// FirstNull returns the first cell that is missing, or -1.
func (c *Column) FirstNull() int {
	if c.Kind == Number {
		return slices.IndexFunc(c.Numbers, math.IsNaN)
	}
	return slices.Index(c.Integers, Null)
}

// Number returns a cell as a number, or NaN.
func (c *Column) Number(i int) float64 {
	switch {
	case c.Kind == Number:
		return c.Numbers[i]
	case c.Integers[i] == Null:
		return math.NaN()
	case c.Kind == Unsigned:
		return float64(uint64(c.Integers[i]))
	}
	return float64(c.Integers[i])
}

// Text returns a cell as people write it, or "".
func (c *Column) Text(i int) string {
	if c.IsNull(i) {
		return ""
	}
	if c.Spelling != nil {
		return c.Spelling.Text(i)
	}
	switch c.Kind {
	case Number:
		return trees.FormatNumber(c.Numbers[i])
	case Text:
		return c.Symbols[c.Integers[i]]
	case Unsigned:
		return strconv.FormatUint(uint64(c.Integers[i]), 10)
	case Boolean:
		return strconv.FormatBool(c.Integers[i] != 0)
	case Date:
		return time.Unix(c.Integers[i]*24*60*60, 0).UTC().Format(time.DateOnly)
	case Time:
		perSecond, layout := int64(time.Second/c.Tick), time.RFC3339Nano
		if !c.UTC {
			layout = strings.TrimSuffix(layout, "Z07:00")
		}
		return time.Unix(c.Integers[i]/perSecond, c.Integers[i]%perSecond*int64(c.Tick)).UTC().Format(layout)
	default:
		return strconv.FormatInt(c.Integers[i], 10)
	}
}

// Value returns a cell as a rule sees it.
func (c *Column) Value(i int) any {
	switch {
	case c.IsNull(i):
		return nil
	case c.Kind == Integer:
		return c.Integers[i]
	case c.Kind == Boolean:
		return c.Integers[i] != 0
	case c.Kind == Number, c.Kind == Unsigned:
		return c.Number(i)
	}
	return c.Text(i)
}

// Key returns a number that equal cells, and only they, share.
func (c *Column) Key(i int) int64 {
	switch {
	case c.Kind != Number:
		return c.Integers[i]
	case c.IsNull(i):
		return Null
	}
	return int64(math.Float64bits(c.Numbers[i] + 0)) // Adding 0 turns −0 into 0.
}

// Compare orders two cells that are not missing. Text is in natural order: s2 comes before s10.
func (c *Column) Compare(i, j int) int {
	switch c.Kind {
	case Text:
		return CompareText(c.Text(i), c.Text(j))
	case Number:
		return cmp.Compare(c.Numbers[i], c.Numbers[j])
	case Unsigned:
		return cmp.Compare(uint64(c.Integers[i]), uint64(c.Integers[j]))
	default:
		return cmp.Compare(c.Integers[i], c.Integers[j])
	}
}

// CompareText is the order of classes and symbols.
func CompareText(a, b string) int {
	switch {
	case sortorder.NaturalLess(a, b):
		return -1
	case sortorder.NaturalLess(b, a):
		return 1
	}
	return strings.Compare(a, b)
}

// Take returns a column of the cells at the given places. A place of -1 gives a missing cell.
func (c *Column) Take(count int, place func(i int) int) *Column {
	taken := NewColumn(c.Name, c.Type, count)
	taken.Symbols = c.Symbols
	if c.Spelling != nil {
		taken.Spelling = c.Spelling.Take(count, place)
	}
	take(taken.Numbers, c.Numbers, math.NaN(), place)
	take(taken.Integers, c.Integers, Null, place)
	return taken
}

func take[T any](dst, cells []T, null T, place func(i int) int) {
	for i := range dst {
		dst[i] = null
		if from := place(i); from >= 0 {
			dst[i] = cells[from]
		}
	}
}

// Match finds a name among others: the same name, or else the one that differs only in letter case. It returns -1
// for none.
func Match(name string, names []string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	alike := func(other string) bool { return strings.EqualFold(name, other) }
	if i := slices.IndexFunc(names, alike); i >= 0 && !slices.ContainsFunc(names[i+1:], alike) {
		return i
	}
	return -1
}
