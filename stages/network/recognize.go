package network

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
	"github.com/baum-pipelines/baum/stages/network/grammar"
)

// A Search says how to weigh a grammar against the rows, and how much to keep in view. All are on the scale of the
// rows' log-likelihood.
type Search struct {
	GrammarWeight, InsertionPenalty, Beam float64
	// MostStates narrows the beam at rows where it would hold more. 0 sets no limit.
	MostStates int
}

// The defaults come from recordings of digits that did not train their models.
const (
	weightScale  = 4.5
	penaltyScale = 8.0
	leastBeam    = 60.0
	beamScale    = 8.0
	mostStates   = 2000
)

// NewSearch fills in what is not given. Independent rows get the exact posterior's best path, and more redundant ones
// count for less. The beam has room for what a word costs.
func (n *Network) NewSearch(weight, penalty, beam *float64) Search {
	excess := n.redundancy - 1
	s := Search{
		GrammarWeight:    *cmp.Or(weight, new(1+weightScale*excess)),
		InsertionPenalty: *cmp.Or(penalty, new(penaltyScale*excess)),
	}
	if beam != nil {
		s.Beam = *beam
		return s
	}
	s.Beam = leastBeam + beamScale*s.GrammarWeight + math.Abs(s.InsertionPenalty)
	s.MostStates = mostStates
	return s
}

// An Utterance is the best path through a sequence. The rows between its words are the filler's.
type Utterance struct {
	Words []Word
	Score float64 // −∞ if there is no path
}

// A Word is one that was said, by its number in the lexicon.
type Word struct {
	Word  int
	Units []Segment
}

// A Segment is a unit, with its rows in the sequence: from First on, and before End.
type Segment struct{ Unit, First, End int }

// Recognize finds the likeliest words in each sequence.
func (n *Network) Recognize(ctx context.Context, d *model.Data, rules *grammar.Grammar, search Search) ([]Utterance, error) {
	if err := n.fits(rules); err != nil {
		return nil, err
	}
	c := compiler{Network: n, g: graph.New(), weight: search.GrammarWeight, penalty: search.InsertionPenalty}
	g := c.compile(rules)
	return n.search(ctx, d, search, func(*worker, int) *graph.Graph { return g })
}

// fits refuses a grammar whose graph would be too large.
func (n *Network) fits(rules *grammar.Grammar) error {
	const most = 1 << 24
	states, chains := 0, map[[2]int]bool{}
	for _, context := range rules.Contexts {
		states += 3 + n.members - n.units.Shape.Size
		for _, step := range context.Next {
			if key := [2]int{step.Word, step.To}; !chains[key] {
				chains[key] = true
				for _, spelling := range n.Lexicon.Spellings[step.Word] {
					states += len(spelling) * (n.units.n + 1)
				}
			}
		}
	}
	if states > most {
		return fmt.Errorf("the grammar would unfold into %d states, and the limit is %d; prune it, or use one of lower order", states, most)
	}
	return nil
}

// Align finds when each word of the transcripts was said. It returns the sequences that it could use, and their paths.
func (n *Network) Align(ctx context.Context, d *model.Data, beam float64, warn func(string)) (*data.Set, []Utterance, error) {
	least := make([]int, n.units.count)
	for k := range least {
		least[k] = n.units.shortest(k)
	}
	usable, err := setAside(d.Set, warn, func(sequence int) error {
		return misfit(d.Set, sequence, n.Lexicon, func(unit int) int { return least[unit] })
	})
	if err != nil {
		return nil, nil, err
	}
	d = &model.Data{Set: usable}
	found, err := n.search(ctx, d, Search{Beam: beam}, func(w *worker, sequence int) *graph.Graph { return w.said(d, sequence) })
	return usable, found, err
}

func (n *Network) search(ctx context.Context, d *model.Data, search Search, graphOf func(w *worker, sequence int) *graph.Graph) ([]Utterance, error) {
	found := make([]Utterance, d.Sequences())
	return found, parallel.Each(ctx, len(found), func(sequence int) error {
		w, giveBack := n.borrow()
		defer giveBack()
		w.Beam, w.Most = search.Beam, search.MostStates
		first, end := d.Sequence(sequence)
		w.open(d, tiling.Span{First: first, End: end, Sequence: sequence}, nil)
		g := graphOf(w, sequence)
		path, score, err := w.Viterbi(ctx, g, w)
		found[sequence] = Utterance{n.wordsAlong(g, path), score}
		return err
	})
}

// wordsAlong reads a path. A copy ends where it goes from an emitting state to a silent one, and a word at its tag.
func (n *Network) wordsAlong(g *graph.Graph, path []graph.Arc) (words []Word) {
	var units []Segment
	first, row := 0, 0
	for _, arc := range path {
		from := g.Emission(int(arc.From))
		switch {
		case g.Emission(int(arc.To)) != graph.Silent:
			row++
		case from != graph.Silent:
			if unit := n.unitOf(from); unit < n.units.count {
				units = append(units, Segment{unit, first, row})
			}
			first = row
		case arc.Tag < graph.NoTag:
			words = append(words, Word{wordTag(int(arc.Tag)), units})
			units = nil
		}
	}
	return words
}
