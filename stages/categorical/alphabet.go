package categorical

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/spelling"
	"github.com/baum-pipelines/baum/plugins/trees"
)

const (
	// Other is the symbol that stands for any that training did not see.
	Other = "<other>"
	// mostSymbols is the size of the largest alphabet.
	mostSymbols = 1 << 22
	// mostListed is the largest count of symbols that are all listed, whether or not training sees them.
	mostListed = 1 << 18
)

// Names reads an argument that is either a count or a list of names. It gives nil for null.
func Names(tree any, argument string, most int) ([]string, error) {
	var names []string
	var count int
	switch {
	case tree == nil:
		return nil, nil
	case trees.Bind(tree, &count) == nil && count >= 1 && count <= most:
		return data.Numerals(count), nil
	case trees.Bind(tree, &names) != nil || len(names) == 0 || len(names) > most:
		return nil, plugins.Invalid(argument, "must be a count from 1 to %d or a list of names, not %s", most, trees.Brief(tree))
	}
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return nil, plugins.Invalid(argument, "has %q twice", sorted[i])
		}
	}
	return names, nil
}

// vastCount gives the size of an alphabet that is declared by a count too large to list, or else 0.
func (a *Arguments) vastCount() int {
	var count int
	if trees.Bind(a.Alphabet, &count) != nil || count <= mostListed || count > mostSymbols {
		return 0
	}
	return count
}

// Measure implements [spec.Measurer].
func (a *Arguments) Measure(s *data.Set) ([]data.Feature, error) {
	if len(s.Features) != 1 {
		return nil, fmt.Errorf("a discrete model reads one feature, but the data has %d: %s; give the HMM an emission model, or quantize the data",
			len(s.Features), blame.Some(data.FeatureNames(s.Features)))
	}
	f := data.Feature{Name: s.Features[0].Name}
	var err error
	switch {
	case a.vastCount() > 0 && s.Rows() > 0:
		f.Symbols, err = a.usedNumerals(s)
		f.Open = len(f.Symbols) < a.vastCount()
	case a.Alphabet != nil:
		f.Symbols, err = Names(a.Alphabet, "alphabet", mostSymbols)
	case s.Rows() == 0:
		f.Open = true
	default:
		f.Symbols, err = a.learn(s)
		f.Open = a.Smoothing > 0
	}
	if f.Open {
		f.Symbols = append(slices.DeleteFunc(f.Symbols, func(symbol string) bool { return symbol == Other }), Other)
	}
	return []data.Feature{f}, err
}

// usedNumerals lists the symbols of a vast alphabet that occur. [Other] takes all the rest together.
func (a *Arguments) usedNumerals(s *data.Set) ([]string, error) {
	symbols, count := s.Symbols(0, s.Rows()), a.vastCount()
	for _, symbol := range symbols {
		if number, _ := strconv.Atoi(symbol); number < 0 || number >= count || strconv.Itoa(number) != symbol {
			return nil, fmt.Errorf("%q in column %q is not in the model's alphabet (0 to %d)", symbol, s.Features[0].Name, count-1)
		}
	}
	return symbols, nil
}

// learn lists the symbols that occur and, with spelling, the classes of new words.
func (a *Arguments) learn(s *data.Set) ([]string, error) {
	f, symbols := s.Features[0], s.Symbols(0, mostSymbols)
	isText := f.Symbols != nil
	switch {
	case len(symbols) == 0:
		return nil, fmt.Errorf("the feature %q must have from 1 to %d distinct symbols", f.Name, mostSymbols)
	case !isText && len(symbols) > 32 && 2*len(symbols) > s.Rows() && slices.ContainsFunc(symbols, isFraction):
		return nil, fmt.Errorf("the feature %q looks continuous, with %d distinct values in %d rows; give the HMM an emission model, or quantize the data",
			f.Name, len(symbols), s.Rows())
	case a.Spelling == nil && (!s.Tagged || a.Smoothing == 0 || !areWords(symbols)), a.Spelling != nil && !*a.Spelling:
		return symbols, nil
	case !isText:
		return nil, fmt.Errorf("spelling is for words, but the feature %q holds numbers; leave it out", f.Name)
	}
	return append(slices.DeleteFunc(symbols, spelling.IsClass), commonClasses(f.Symbols, s.SymbolWeights(0))...), nil
}

func isFraction(number string) bool { return strings.Contains(number, ".") }

// areWords reports whether most symbols have several letters.
func areWords(symbols []string) bool {
	words := 0
	for _, symbol := range symbols {
		if strings.IndexFunc(symbol, unicode.IsLetter) < strings.LastIndexFunc(symbol, unicode.IsLetter) {
			words++
		}
	}
	return 2*words > len(symbols)
}

// commonClasses lists the classes of spelling that have enough rare words to tell something.
func commonClasses(words []string, counts []float64) []string {
	const leastWords = 5
	members := map[string]int{}
	for i, word := range words {
		if counts[i] > 0 && counts[i] <= rareWord {
			for _, class := range spelling.Classes(word) {
				members[class]++
			}
		}
	}
	maps.DeleteFunc(members, func(_ string, count int) bool { return count < leastWords })
	return slices.Sorted(maps.Keys(members))
}
