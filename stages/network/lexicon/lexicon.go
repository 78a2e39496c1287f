// Package lexicon owns how words are spelt in units: a word and its units on each line, and a line for each way to
// say it.
package lexicon

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Lexicon numbers its words in the order of their first lines.
type Lexicon struct {
	Words     []string
	Units     []string
	Spellings [][][]int // by word, each way to say it, as units

	numbers map[string]int
}

// Parse reads lines as in a file. As in the CMU dictionary, "word(2)" is another spelling of "word". The units are in
// sorted order.
func Parse(lines []string) (*Lexicon, error) {
	entries, err := entriesOf(lines)
	if err != nil {
		return nil, err
	}
	units := map[string]bool{}
	for _, e := range entries {
		for _, unit := range e.units {
			units[unit] = true
		}
	}
	l := &Lexicon{Units: slices.Sorted(maps.Keys(units)), numbers: map[string]int{}}
	for _, e := range entries {
		spelling := make([]int, len(e.units))
		for i, unit := range e.units {
			spelling[i], _ = slices.BinarySearch(l.Units, unit)
		}
		l.add(l.headword(e.word), spelling)
	}
	return l, nil
}

var variant = regexp.MustCompile(`\(\d+\)$`)

func (l *Lexicon) headword(word string) string {
	if !strings.HasSuffix(word, ")") {
		return word
	}
	if head := variant.ReplaceAllString(word, ""); l.Number(head) >= 0 {
		return head
	}
	return word
}

// OfWords returns the lexicon in which each word is a unit of its own.
func OfWords(words []string) *Lexicon {
	l := &Lexicon{Units: words, numbers: map[string]int{}}
	for unit, word := range words {
		l.add(word, []int{unit})
	}
	return l
}

func (l *Lexicon) add(word string, spelling []int) {
	if l.Number(word) < 0 {
		l.numbers[word] = len(l.Words)
		l.Words = append(l.Words, word)
		l.Spellings = append(l.Spellings, nil)
	}
	known := &l.Spellings[l.Number(word)]
	if !slices.ContainsFunc(*known, func(other []int) bool { return slices.Equal(other, spelling) }) {
		*known = append(*known, spelling)
	}
}

// Number returns a word's, or -1.
func (l *Lexicon) Number(word string) int {
	if number, known := l.numbers[word]; known {
		return number
	}
	return -1
}

// Over returns the part of the lexicon that some units can spell, with those as its units.
func (l *Lexicon) Over(units []string) *Lexicon {
	places := slices.Repeat([]int{-1}, len(l.Units))
	numbers := map[string]int{}
	for i, unit := range l.Units {
		numbers[unit] = i
	}
	for place, unit := range units {
		if i, known := numbers[unit]; known {
			places[i] = place
		}
	}
	part := &Lexicon{Units: units, numbers: map[string]int{}}
	for word, spellings := range l.Spellings {
		for _, spelling := range spellings {
			renumbered := make([]int, len(spelling))
			for i, unit := range spelling {
				renumbered[i] = places[unit]
			}
			if !slices.Contains(renumbered, -1) {
				part.add(l.Words[word], renumbered)
			}
		}
	}
	return part
}

// Lines is the inverse of Parse.
func (l *Lexicon) Lines() (lines []string) {
	for word, spellings := range l.Spellings {
		for _, spelling := range spellings {
			fields := []string{l.Words[word]}
			for _, unit := range spelling {
				fields = append(fields, l.Units[unit])
			}
			lines = append(lines, strings.Join(fields, " "))
		}
	}
	return lines
}
