// Package grammar owns which words may follow which, and how likely that is: a loop, one transcript, a bigram learnt
// from transcripts, or the n-grams of an ARPA file. It knows words by their numbers, and all its weights are natural logs.
package grammar

import "math"

// None stands for no context.
const None = -1

var impossible = math.Inf(-1)

// A Grammar is an automaton, whose states are what it remembers of the words so far.
type Grammar struct {
	Contexts []Context
	Start    int
}

// A Context lists the words that may come next. Any other is looked for in a shorter context, at a cost.
type Context struct {
	Next          []Step
	End           float64 // of saying no more
	Shorter       int
	ShorterWeight float64

	endListed bool
}

// A Step is a word, and the context after it.
type Step struct {
	Word, To int
	Weight   float64
}

// Loop allows any words in any order, each as likely as another.
func Loop(words int) *Grammar {
	c := Context{Shorter: None}
	for word := range words {
		c.Next = append(c.Next, Step{word, 0, -math.Log(float64(words))})
	}
	return &Grammar{Contexts: []Context{c}}
}

// Transcript allows only the given words, in order.
func Transcript(words []int) *Grammar {
	contexts, steps := make([]Context, len(words)+1), make([]Step, len(words))
	for i, word := range words {
		steps[i] = Step{Word: word, To: i + 1}
		contexts[i] = Context{Next: steps[i : i+1], End: impossible, Shorter: None}
	}
	contexts[len(words)].Shorter = None
	return &Grammar{Contexts: contexts}
}

// Says reports which words the grammar can say at all.
func (g *Grammar) Says(words int) []bool {
	said := make([]bool, words)
	for _, c := range g.Contexts {
		for _, step := range c.Next {
			said[step.Word] = said[step.Word] || step.Weight > impossible
		}
	}
	return said
}
