package network

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/stages/hmm/graph"
	"github.com/baum-pipelines/baum/stages/network/grammar"
)

// wordTag turns a word into the tag of the arc that ends it, and back. Such tags are not counted.
func wordTag(word int) int { return graph.NoTag - 1 - word }

// A compiler puts copies of the units together as a grammar says.
//
// Each context has a silent state where words arrive, then perhaps the filler, and then a silent state where words
// depart. From a context that does not back off they depart along a tree, in which words that begin alike share their
// first units. From any other they go to a chain for the word, which all contexts share that it leads to the same one.
type compiler struct {
	*Network
	g               *graph.Graph
	weight, penalty float64 // of the grammar, and for each word

	arrivals, departures []int // by context
	endings              []ending
	spellings            []spelling
	chains               map[[2]int]int
}

// A spelling is one way to take a step of the grammar.
type spelling struct {
	grammar.Step
	units []int
}

// An ending is an arc that waits for its context's states.
type ending struct {
	from int
	grammar.Step
}

func (c *compiler) compile(rules *grammar.Grammar) *graph.Graph {
	c.g.Reset()
	c.arrivals, c.departures, c.endings = c.arrivals[:0], c.departures[:0], c.endings[:0]
	c.chains = nil
	for _, context := range rules.Contexts {
		c.addContext(context)
	}
	c.g.AddArc(graph.Start, c.arrivals[rules.Start], 0, graph.NoTag)
	for i, context := range rules.Contexts {
		if context.Shorter != grammar.None {
			c.g.AddArc(c.departures[i], c.departures[context.Shorter], c.scaled(context.ShorterWeight), graph.NoTag)
		}
	}
	for _, e := range c.endings {
		c.g.AddArc(e.from, c.arrivals[e.To], e.Weight, wordTag(e.Word))
	}
	c.g.Finish()
	return c.g
}

// scaled weighs the grammar's log-probability. What it rules out stays out, even at a weight of 0.
func (c *compiler) scaled(log float64) float64 {
	if math.IsInf(log, -1) {
		return log
	}
	return c.weight * log
}

func (c *compiler) addContext(context grammar.Context) {
	arrival := c.g.AddState(graph.Silent)
	departure := arrival
	if c.filler != nil {
		pausing := c.g.AddState(graph.Silent)
		c.pause.addArc(c.g, arrival, pausing, 0, yes, 0)
		departure = c.filler.place(c.g, pausing, 0, 0)
		c.pause.addArc(c.g, arrival, departure, 0, no, 0)
	}
	c.arrivals, c.departures = append(c.arrivals, arrival), append(c.departures, departure)
	c.g.SetFinal(departure, c.scaled(context.End))
	if context.Shorter == grammar.None {
		c.addTree(departure, c.spell(context.Next), 0, 0)
		return
	}
	for _, step := range context.Next {
		c.g.AddArc(departure, c.chain(step), c.scaled(step.Weight), graph.NoTag)
	}
}

func (c *compiler) chain(step grammar.Step) int {
	key := [2]int{step.Word, step.To}
	if c.chains == nil {
		c.chains = map[[2]int]int{}
	}
	if c.chains[key] == 0 {
		c.chains[key] = c.g.AddState(graph.Silent)
		step.Weight = 0
		c.addTree(c.chains[key], c.spell([]grammar.Step{step}), 0, 0)
	}
	return c.chains[key]
}

// spell lists the ways to take some steps, in the order of their units. A word's spellings are equally likely.
func (c *compiler) spell(steps []grammar.Step) []spelling {
	c.spellings = c.spellings[:0]
	for _, step := range steps {
		ways := c.Lexicon.Spellings[step.Word]
		step.Weight = c.scaled(step.Weight) - c.penalty - math.Log(float64(len(ways)))
		for i := 0; i < len(ways) && !math.IsInf(step.Weight, -1); i++ {
			c.spellings = append(c.spellings, spelling{step, ways[i]})
		}
	}
	slices.SortStableFunc(c.spellings, func(a, b spelling) int { return slices.Compare(a.units, b.units) })
	return c.spellings
}

// addTree goes on from a state with spellings that share their first depth units. Each branch pays at once for all its
// words together, less what has been paid, so a beam sees early which branches the grammar favours.
func (c *compiler) addTree(from int, spellings []spelling, depth int, paid float64) {
	for len(spellings) > 0 && len(spellings[0].units) == depth {
		step := spellings[0].Step
		step.Weight -= paid
		c.endings = append(c.endings, ending{from, step})
		spellings = spellings[1:]
	}
	for len(spellings) > 0 {
		unit, total, count := spellings[0].units[depth], spellings[0].Weight, 1
		for ; count < len(spellings) && spellings[count].units[depth] == unit; count++ {
			total = floats.LogSumExp([]float64{total, spellings[count].Weight})
		}
		c.addTree(c.units.place(c.g, from, unit, total-paid), spellings[:count], depth+1, total)
		spellings = spellings[count:]
	}
}

// compileLabels joins each unit to every other, and to itself. A sequence may end in any state.
func (c *compiler) compileLabels() *graph.Graph {
	c.g.Reset()
	c.arrivals, c.departures = c.arrivals[:0], c.departures[:0]
	for k := range c.units.count {
		entry := c.g.AddState(graph.Silent)
		c.initial.addArc(c.g, graph.Start, entry, 0, k, 0)
		exit := c.units.place(c.g, entry, k, 0)
		for state := entry + 1; state < exit; state++ {
			c.g.SetFinal(state, 0)
		}
		c.departures, c.arrivals = append(c.departures, entry), append(c.arrivals, exit)
	}
	for k, exit := range c.arrivals {
		for next, entry := range c.departures {
			c.next.addArc(c.g, exit, entry, k, next, 0)
		}
	}
	c.g.Finish()
	return c.g
}
