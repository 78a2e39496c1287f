package network

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
	"github.com/baum-pipelines/baum/stages/network/lexicon"
)

// An unknownWord finds its suggestion only if it is shown, since that compares it with every word.
type unknownWord struct {
	place, word string
	known       []string
}

func (u unknownWord) Error() string {
	return fmt.Sprintf("%s: the lexicon lacks the word %q.%s", u.place, u.word, blame.Suggest(u.word, u.known))
}

// misfit says why no path can follow a sequence's transcript, given the fewest rows that each unit takes.
func misfit(s *data.Set, sequence int, words *lexicon.Lexicon, least func(unit int) int) error {
	first, end := s.Sequence(sequence)
	needed, transcript := 0, s.Transcript(sequence)
	if len(transcript) > 0 && isBlank(s, first, end) {
		return fmt.Errorf("%s: every value is missing, as in a recording of digital silence", s.Place(first))
	}
	for _, word := range transcript {
		if words.Number(word) < 0 {
			return unknownWord{s.Place(first), word, words.Words}
		}
		fewest := graph.Never
		for _, spelling := range words.Spellings[words.Number(word)] {
			rows := 0
			for _, unit := range spelling {
				rows += least(unit)
			}
			fewest = min(fewest, rows)
		}
		needed += fewest
	}
	if end-first < needed {
		return fmt.Errorf("%s: the sequence is too short for its transcript: it has %d rows, and its %d words take at least %d", s.Place(first), end-first, len(transcript), needed)
	}
	return nil
}

func isBlank(s *data.Set, first, end int) bool {
	for row := first; row < end; row++ {
		if slices.ContainsFunc(s.Row(row), func(v float64) bool { return !math.IsNaN(v) }) {
			return false
		}
	}
	return true
}

// setAside returns the sequences that have no fault. A few faults are a warning. Many show a mistake in the pipeline.
func setAside(s *data.Set, warn func(string), fault func(sequence int) error) (*data.Set, error) {
	const mostShare = 0.1
	var first error
	count := 0
	sound := make([]bool, s.Sequences())
	for sequence := range sound {
		err := fault(sequence)
		sound[sequence] = err == nil
		if err != nil {
			first = cmp.Or(first, err)
			count++
		}
	}
	switch {
	case count == 0:
		return s, nil
	case len(sound) == 1:
		return nil, first
	case float64(count) > mostShare*float64(len(sound)):
		return nil, fmt.Errorf("%d of %d sequences cannot be used, which is too many to set aside. The first is at %w", count, len(sound), first)
	}
	warn(fmt.Sprintf("%d of %d sequences cannot be used, and are set aside. The first is at %v", count, len(sound), first))
	return s.DivideUnits(1, func(sequence int) int {
		if sound[sequence] {
			return 0
		}
		return -1
	})[0], nil
}
