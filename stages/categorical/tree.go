package categorical

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/spelling"
)

// The counts up to which a symbol is rare. Rare symbols show what new ones will be like.
const (
	rareSymbol = 1
	rareWord   = 3
)

// A tree groups the symbols that training saw. The rare ones form one branch, which spelling divides further.
//
// A member has a mass Q for each node: 1 at the root, and at any other the sum of its children's. Each symbol takes a
// fixed share of one node's mass. The symbols for new ones, [Other] and the classes of spelling, take theirs from a
// branch, and the leaves below keep what is left. So they are no free parameters, and follow the rare symbols.
type tree struct {
	nodes  []node // parents before their children, from the root
	leaves []int
}

type node struct {
	parent int
	symbol int // -1 for none
	share  float64
	// pseudoCount smooths the choice of this node among its siblings, and below sums those of its children.
	pseudoCount, below float64
}

// newTree arranges an open alphabet, given each symbol's count in training. It gives nil if the alphabet was learnt
// from other data: new symbols then have counts of their own.
func newTree(symbols []string, counts []float64, smoothing float64) *tree {
	// The pseudo-counts within the rare words. Tagging is about as accurate with three times more or less.
	const forClass, forWord = 0.3, 0.1
	other := len(symbols) - 1
	classes := map[string]int{}
	for v, symbol := range symbols {
		if spelling.IsClass(symbol) {
			classes[symbol] = v
		}
		if isNew := v == other || spelling.IsClass(symbol); isNew != (counts[v] == 0) {
			return nil
		}
	}
	rare, forLeaf := float64(rareSymbol), smoothing
	if len(classes) > 0 {
		rare, forLeaf = rareWord, forWord
	}
	t := &tree{nodes: []node{{symbol: -1}}}
	branches := map[int]int{} // by symbol
	branch := func(parent, symbol int, pseudoCount float64) int {
		if _, exists := branches[symbol]; !exists {
			branches[symbol] = t.add(parent, symbol, pseudoCount)
		}
		return branches[symbol]
	}
	for v, count := range counts {
		switch {
		case count > rare:
			t.leaves = append(t.leaves, t.add(0, v, smoothing))
		case count > 0:
			parent := branch(0, other, smoothing)
			for _, class := range listedClasses(symbols[v], classes) {
				parent = branch(parent, class, forClass)
			}
			t.leaves = append(t.leaves, t.add(parent, v, forLeaf))
		}
	}
	if len(branches) == 0 { // With nothing rare, every member expects as little that is new.
		t.nodes[0].symbol = other
		t.allot(smoothing / (kernel.Sum(counts) + 2*smoothing))
	} else {
		t.allot(newMass(counts, rare) / float64(t.depth()-1))
	}
	if len(t.nodes) < len(symbols)+min(1, len(branches)) { // Some class has no rare word.
		return nil
	}
	return t
}

// listedClasses gives the symbols of a word's classes, from the widest.
func listedClasses(word string, classes map[string]int) (symbols []int) {
	if len(classes) == 0 {
		return nil
	}
	for _, class := range spelling.Classes(word) {
		if symbol, listed := classes[class]; listed {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}

func (t *tree) add(parent, symbol int, pseudoCount float64) int {
	t.nodes[parent].below += pseudoCount
	t.nodes = append(t.nodes, node{parent: parent, symbol: symbol, pseudoCount: pseudoCount})
	return len(t.nodes) - 1
}

func (t *tree) depth() int {
	depths := make([]int, len(t.nodes))
	for n := 1; n < len(depths); n++ {
		depths[n] = depths[t.nodes[n].parent] + 1
	}
	return slices.Max(depths)
}

// newMass is the part of the rare symbols' mass that new ones get. After Good and Turing, new symbols are as likely as
// those seen once, so the two halve that mass. A few symbols seen once are weak evidence of more to come, and keep most.
func newMass(counts []float64, rare float64) float64 {
	const doubt = 20
	once, all := 0.0, 0.0
	for _, count := range counts {
		if count <= rareSymbol {
			once += count
		}
		if count <= rare {
			all += count
		}
	}
	return max(1, once) / (2 * (all + doubt))
}

// allot gives each branch that has a symbol the same share, and each leaf what its ancestors leave.
func (t *tree) allot(share float64) {
	taken := make([]float64, len(t.nodes)) // by a node and its ancestors
	for n := range t.nodes {
		at := &t.nodes[n]
		switch {
		case at.below == 0:
			at.share = 1 - taken[at.parent]
		case at.symbol >= 0:
			at.share = share
			taken[n] = taken[at.parent] + share
		}
	}
}

// sums gives each node the sum of a value over the leaves below it.
func (t *tree) sums(value func(leaf node) float64) []float64 {
	sums := make([]float64, len(t.nodes))
	for _, n := range t.leaves {
		sums[n] = value(t.nodes[n])
	}
	for n := len(sums) - 1; n > 0; n-- {
		sums[t.nodes[n].parent] += sums[n]
	}
	return sums
}

// masses finds Q from the probabilities of the symbols that training saw.
func (t *tree) masses(probabilities []float64) []float64 {
	return t.sums(func(leaf node) float64 { return probabilities[leaf.symbol] / leaf.share })
}

// spread sets every symbol's probability from masses at any scale.
func (t *tree) spread(probabilities, masses []float64) {
	for n, at := range t.nodes {
		if at.symbol >= 0 {
			probabilities[at.symbol] = at.share * masses[n] / masses[0]
		}
	}
}
