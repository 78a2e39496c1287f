package data

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Plain drops from a text what programs disagree on when they write one value: 1.0 is 1, and TRUE is true. It leaves
// 01 and 1.10, which people mean as they spell them.
func Plain(text string) string {
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.ToLower(text)
	}
	if whole, cut := strings.CutSuffix(text, ".0"); cut && isWhole(whole) {
		return whole
	}
	return text
}

func isWhole(text string) bool {
	whole, _ := strconv.ParseInt(text, 10, 64)
	return strconv.FormatInt(whole, 10) == text
}

// A lexicon finds a name as it is spelt, or else by its plain form.
type lexicon struct{ exact, plain map[string]int }

func newLexicon(names []string) lexicon {
	l := lexicon{make(map[string]int, len(names)), map[string]int{}}
	for i, name := range names {
		l.exact[name] = i
		if plain := Plain(name); plain != name {
			l.plain[plain] = i
		}
	}
	return l
}

func (l lexicon) find(name string) (i int, found bool) {
	if i, found = l.exact[name]; !found {
		i, found = l.exact[Plain(name)]
	}
	if !found {
		i, found = l.plain[Plain(name)]
	}
	return i, found
}

// Relabel returns the set with its labels spelt as a model's are, where they have the same plain form.
func (s *Set) Relabel(known []string) *Set {
	classes, names := slices.Clone(s.Origin.Classes), newLexicon(known)
	for k, class := range classes {
		if i, found := names.find(class); found && known[i] != class && !slices.Contains(classes, known[i]) {
			classes[k] = known[i]
		}
	}
	if slices.Equal(classes, s.Origin.Classes) {
		return s
	}
	relabelled, origin := *s, *s.Origin
	origin.Classes = classes
	relabelled.Origin = &origin
	return &relabelled
}

// Numbered reports whether a feature's symbols are whole numbers, so that 07 can only mean its 7.
func (f Feature) Numbered() bool {
	symbols := f.Symbols
	if f.Open && len(symbols) > 0 {
		symbols = symbols[:len(symbols)-1]
	}
	return !slices.ContainsFunc(symbols, func(symbol string) bool { return !isWhole(symbol) })
}

// spelling returns the cells of a feature as its file has them, or nil if the numbers tell as much.
func (s *Set) spelling(d int) *Column {
	if s.Origin == nil || len(s.Lineage) > 0 || s.Features[d].Symbols != nil {
		return nil
	}
	if i := slices.IndexFunc(s.Origin.Spellings, func(c *Column) bool { return c.Name == s.Features[d].Name }); i >= 0 {
		return s.Origin.Spellings[i]
	}
	return nil
}

// asText returns the set with some features that have a spelling turned into that text.
func (s *Set) asText(chosen ...int) *Set {
	if len(chosen) == 0 {
		return s
	}
	text := s.Recast(slices.Clone(s.Features))
	for row := range s.Rows() {
		copy(text.Row(row), s.Row(row))
	}
	for _, d := range chosen {
		var codes []int32
		codes, text.Features[d].Symbols = s.spelling(d).Categories()
		for row := range s.Rows() {
			if !math.IsNaN(s.Row(row)[d]) {
				text.Row(row)[d] = float64(codes[s.Record(row)])
			}
		}
	}
	return text
}
