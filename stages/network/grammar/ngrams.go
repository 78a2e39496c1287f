package grammar

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/stages/network/lexicon"
)

// The words that stand for a sentence's ends.
const (
	opening = "<s>"
	closing = "</s>"
)

// ngrams are a model with back-off: P(w | h) is listed, or else it is backoff(h) · P(w | h less its first word).
// Histories are words between blanks.
type ngrams struct {
	words    *lexicon.Lexicon
	listed   []ngram
	backoffs map[string]float64
}

type ngram struct {
	history, word string
	weight        float64
}

func shorten(history string) string {
	_, rest, _ := strings.Cut(history, " ")
	return rest
}

// grammar has a context for each history that some n-gram has.
func (n *ngrams) grammar() *Grammar {
	numbers, histories := map[string]int{"": 0}, []string{""}
	for _, gram := range n.listed {
		if _, known := numbers[gram.history]; !known {
			numbers[gram.history] = len(histories)
			histories = append(histories, gram.history)
		}
	}
	find := func(history string) (context int, cost float64) {
		for {
			if context, known := numbers[history]; known {
				return context, cost
			}
			cost += n.backoffs[history]
			history = shorten(history)
		}
	}
	g := &Grammar{Contexts: make([]Context, len(histories))}
	g.Start, _ = find(opening)
	g.Contexts[0].Shorter = None // If the model never ends a sentence, any may end at no cost.
	for i := 1; i < len(histories); i++ {
		shorter, cost := find(shorten(histories[i]))
		g.Contexts[i] = Context{End: impossible, Shorter: shorter, ShorterWeight: n.backoffs[histories[i]] + cost}
	}
	for _, gram := range n.listed {
		c := &g.Contexts[numbers[gram.history]]
		if gram.word == closing {
			c.End, c.endListed = gram.weight, true
			continue
		}
		to, cost := find(strings.TrimSpace(gram.history + " " + gram.word))
		c.Next = append(c.Next, Step{n.words.Number(gram.word), to, gram.weight + cost})
	}
	const mostSteps = 1 << 16
	if len(g.Contexts)*len(n.words.Words) <= mostSteps {
		g.spellOut()
	}
	return g
}

// spellOut lists every word in every context. A search may otherwise back off for a word that is listed, where that is
// cheaper, which is the price of a large grammar's small graph.
func (g *Grammar) spellOut() {
	whole := slices.Clone(g.Contexts)
	for i := range whole {
		c, listed := &whole[i], map[int]bool{}
		c.Next = nil
		c.ShorterWeight = impossible
		cost, ended := 0.0, false
		for at := i; at != None; at = g.Contexts[at].Shorter {
			for _, step := range g.Contexts[at].Next {
				if !listed[step.Word] {
					listed[step.Word] = true
					c.Next = append(c.Next, Step{step.Word, step.To, step.Weight + cost})
				}
			}
			if !ended {
				c.End, ended = g.Contexts[at].End+cost, g.Contexts[at].endListed
			}
			cost += g.Contexts[at].ShorterWeight
		}
	}
	g.Contexts = whole
}

// Pairs counts how often one word follows another. A key is the two, with a blank between them.
type Pairs map[string]float64

// Add counts a sentence.
func (p Pairs) Add(words []string, weight float64) {
	before := opening
	for _, word := range words {
		p[before+" "+word] += weight
		before = word
	}
	p[before+" "+closing] += weight
}

// Bigram smooths the counts as Witten and Bell do: P(w | v) = (n(v, w) + T·P(w)) / (n(v) + T), where T counts the
// distinct words after v. P(w) counts each word once more than it was seen, so any word may follow any other.
func (p Pairs) Bigram(words *lexicon.Lexicon) *Grammar {
	n := &ngrams{words: words, backoffs: map[string]float64{}}
	var seen []ngram // with counts for weights
	before, kinds, after := map[string]float64{}, map[string]float64{}, map[string]float64{}
	total := float64(len(words.Words) + 1)
	for _, pair := range slices.Sorted(maps.Keys(p)) {
		v, w, _ := strings.Cut(pair, " ")
		if p[pair] > 0 && (v == opening || words.Number(v) >= 0) && (w == closing || words.Number(w) >= 0) {
			seen = append(seen, ngram{v, w, p[pair]})
			before[v] += p[pair]
			kinds[v]++
			after[w] += p[pair]
			total += p[pair]
		}
	}
	alone := func(w string) float64 { return (after[w] + 1) / total }
	for _, w := range slices.Concat(words.Words, []string{closing}) {
		n.listed = append(n.listed, ngram{"", w, math.Log(alone(w))})
	}
	for _, pair := range seen {
		v, w := pair.history, pair.word
		n.listed = append(n.listed, ngram{v, w, math.Log((pair.weight + kinds[v]*alone(w)) / (before[v] + kinds[v]))})
		n.backoffs[v] = math.Log(kinds[v] / (before[v] + kinds[v]))
	}
	return n.grammar()
}
