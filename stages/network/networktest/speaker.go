// Package networktest makes up speech, for tests of networks and of what uses them.
package networktest

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
)

// States is the number in each of a speaker's phones.
const States = 3

// A Speaker says words of phones, with pauses. Each state's rows are its mean plus standard normal noise.
type Speaker struct {
	Words, Lexicon []string

	spellings [][]int
	means     [][]float64 // by state; the pause is last
	random    *rand.Rand
}

// NewSpeaker makes up distinct words of three to seven phones. The means of the states have some deviation.
func NewSpeaker(seed uint64, words, phones, features int, deviation float64) *Speaker {
	s := &Speaker{random: chance.NewRandom(seed), means: make([][]float64, phones*States+1)}
	for state := range s.means {
		for range features {
			s.means[state] = append(s.means[state], deviation*s.random.NormFloat64())
		}
	}
	taken := map[string]bool{}
	for len(s.Words) < words {
		spelling, line := make([]int, 3+s.random.IntN(5)), ""
		for i := range spelling {
			spelling[i] = s.random.IntN(phones)
			line += fmt.Sprint(" p", spelling[i])
		}
		if !taken[line] {
			taken[line] = true
			word := fmt.Sprint("w", len(s.Words))
			s.Words, s.Lexicon, s.spellings = append(s.Words, word), append(s.Lexicon, word+line), append(s.spellings, spelling)
		}
	}
	return s
}

// An Utterance is what was said, and how it sounded.
type Utterance struct {
	Words  []string
	Starts []int // each word's first row
	Rows   [][]float64
}

// Say says some words, by their numbers.
func (s *Speaker) Say(words ...int) Utterance {
	var u Utterance
	pause := len(s.means) - 1
	s.stay(&u, pause, 4)
	for _, word := range words {
		u.Words, u.Starts = append(u.Words, s.Words[word]), append(u.Starts, len(u.Rows))
		for _, phone := range s.spellings[word] {
			for state := range States {
				s.stay(&u, phone*States+state, 1)
			}
		}
		if s.random.IntN(2) == 0 {
			s.stay(&u, pause, 4)
		}
	}
	return u
}

func (s *Speaker) stay(u *Utterance, state, least int) {
	for range least + s.random.IntN(4) {
		var row []float64
		for _, mean := range s.means[state] {
			row = append(row, mean+s.random.NormFloat64())
		}
		u.Rows = append(u.Rows, row)
	}
}

// Chat says utterances of one to four words, drawn from the first few.
func (s *Speaker) Chat(utterances, vocabulary int) []Utterance {
	all := make([]Utterance, utterances)
	for i := range all {
		words := make([]int, 1+s.random.IntN(4))
		for j := range words {
			words[j] = s.random.IntN(vocabulary)
		}
		all[i] = s.Say(words...)
	}
	return all
}

// Set makes utterances a data set, in which the place of each is "utterance 1" and so on.
func Set(utterances []Utterance) *data.Set {
	s := data.Set{Starts: []int32{0}}
	for d := range utterances[0].Rows[0] {
		s.Features = append(s.Features, data.Feature{Name: fmt.Sprint("x", d)})
	}
	transcripts := data.NewText("words", nil, len(utterances))
	for i, u := range utterances {
		transcripts.Integers[i], transcripts.Symbols = int64(i), append(transcripts.Symbols, strings.Join(u.Words, " "))
		for _, row := range u.Rows {
			s.Values, s.Records = append(s.Values, row...), append(s.Records, int32(i))
		}
		s.Starts = append(s.Starts, int32(len(s.Records)))
	}
	origin := data.NewOrigin(len(utterances), transcripts)
	origin.Transcript, origin.Expands = transcripts, true
	origin.Locate = func(record int) string { return fmt.Sprint("utterance ", record+1) }
	return origin.Adopt(s)
}
