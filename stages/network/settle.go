package network

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
	"github.com/baum-pipelines/baum/stages/network/grammar"
	"github.com/baum-pipelines/baum/stages/network/lexicon"
)

// Settle implements [spec.Settler]. It sets aside the sequences that no path fits, and takes the units and the pairs
// of words from the others.
func (a *Arguments) Settle(t *spec.Training) error {
	space := survey.NewSpace(t.Data.Features)
	space.Catalogue = design.Assume(t.Data.Covariates)
	least, err := shortest(a.Unit, space)
	switch {
	case err != nil:
		return err
	case least == graph.Never:
		return errors.New("the unit's initial and transitions never lead to its last state, from which it is left")
	case t.Labels == "classes":
		return plugins.Invalid("labels", `cannot be "classes" for a network, which learns from transcripts or, with "states", from each row's label`)
	case t.Labels == "states" || t.Labels == "" && !t.Data.Transcribed() && t.Data.Origin.Label != "":
		return a.settleLabels(t, least)
	case !t.Data.Transcribed():
		return errors.New(`a network learns from what was said; name a transcript column in the source, or a label column for labels = "states"`)
	}
	t.Labels = "ignore"
	settled := *a
	t.Arguments = &settled
	return settled.settleWords(t, least)
}

func (a *Arguments) settleLabels(t *spec.Training, least int) (err error) {
	if a.Lexicon != nil || a.Filler != nil || a.Units != nil {
		return errors.New(`with labels = "states" a network has one unit for each label, so it takes no lexicon, filler or units; to learn words, name a transcript column in the source`)
	}
	t.Labels = "states"
	s := t.Data
	t.Data, err = setAside(s, t.Warn, func(sequence int) error {
		begins, ends := s.Sequence(sequence)
		for first, end := range runs(s, sequence) {
			// A run may go on where labels are missing, and the last may be cut short.
			whole := s.Label(first) >= 0 && (first == begins || s.Label(first-1) >= 0) && end < ends && s.Label(end) >= 0
			if whole && end-first < least {
				return fmt.Errorf("%s: the label %q lasts %d rows, but a unit takes at least %d", s.Place(first), s.Origin.Classes[s.Label(first)], end-first, least)
			}
		}
		return nil
	})
	return err
}

// runs visits the stretches of a sequence that have one label, or none.
func runs(s *data.Set, sequence int) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		first, end := s.Sequence(sequence)
		for row := first + 1; row <= end; row++ {
			if row < end && s.Label(row) == s.Label(first) {
				continue
			}
			if !yield(first, row) {
				return
			}
			first = row
		}
	}
}

func (a *Arguments) settleWords(t *spec.Training, least int) error {
	a.Pairs = maps.Clone(a.Pairs)
	if t.From != nil {
		earlier, ok := t.From.Definition.Arguments.(*Arguments)
		if !ok || earlier.Units == nil {
			return errors.New("the model in from is not a network of words")
		}
		a.Units, a.Pairs = earlier.Units, maps.Clone(earlier.Pairs)
		if a.Lexicon == nil {
			a.Lexicon = earlier.Lexicon
		}
	}
	words := lexicon.OfWords(wordsOf(t.Data))
	var err error
	if a.Lexicon != nil || a.Units != nil {
		if words, err = a.lexicon(); err != nil {
			return err
		}
	}
	s := t.Data
	t.Data, err = setAside(s, t.Warn, func(sequence int) error {
		if len(s.Transcript(sequence)) == 0 {
			first, _ := s.Sequence(sequence)
			return fmt.Errorf("%s: the transcript is empty", s.Place(first))
		}
		return misfit(s, sequence, words, func(int) int { return least })
	})
	if err != nil {
		return err
	}
	if a.Pairs == nil {
		a.Pairs = grammar.Pairs{}
	}
	for sequence := range t.Data.Sequences() {
		first, _ := t.Data.Sequence(sequence)
		a.Pairs.Add(t.Data.Transcript(sequence), t.Data.Weight(first))
	}
	if a.Units == nil {
		a.Units = unitsOf(wordsOf(t.Data), words)
	}
	if a.Lexicon == nil {
		return nil
	}
	return a.keepSpelt(t.Warn)
}

// keepSpelt drops the words that have a unit with nothing to learn from.
func (a *Arguments) keepSpelt(warn func(string)) error {
	words, err := a.wholeLexicon()
	if err != nil {
		return err
	}
	kept := words.Over(a.Units)
	a.Lexicon = trees.Of(kept.Lines())
	lost := slices.DeleteFunc(slices.Clone(words.Words), func(word string) bool { return kept.Number(word) >= 0 })
	if len(lost) > 0 {
		absent := slices.DeleteFunc(slices.Clone(words.Units), func(unit string) bool { return slices.Contains(a.Units, unit) })
		warn(fmt.Sprintf("no transcript has a word with the units %s, so the model leaves out %d of the lexicon's words: %s", blame.Some(absent), len(lost), blame.Some(lost)))
	}
	return nil
}

// wordsOf lists the distinct words of the transcripts, sorted.
func wordsOf(s *data.Set) []string {
	words := map[string]bool{}
	for sequence := range s.Sequences() {
		for _, word := range s.Transcript(sequence) {
			words[word] = true
		}
	}
	return slices.Sorted(maps.Keys(words))
}

func unitsOf(said []string, words *lexicon.Lexicon) []string {
	units := map[string]bool{}
	for _, word := range said {
		for _, unit := range slices.Concat(words.Spellings[words.Number(word)]...) {
			units[words.Units[unit]] = true
		}
	}
	return slices.Sorted(maps.Keys(units))
}
