package network

import (
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
	"github.com/baum-pipelines/baum/stages/network/grammar"
)

// What training drops does not show in the parameters.
const (
	trainingBeam   = 130.0
	leastPosterior = 1e-5
)

// A worker is one goroutine's scratch space. It is the [graph.Scores] of the sequence that it has open.
type worker struct {
	graph.Pass
	compiler
	unitWindow, fillerWindow *emission.Window
	firstFiller              int
}

func (n *Network) newWorker() *worker {
	w := &worker{compiler: compiler{Network: n, g: graph.New(), weight: 1}, unitWindow: n.units.NewWindow(), firstFiller: n.units.Shape.Size}
	if n.filler != nil {
		w.fillerWindow = n.filler.NewWindow()
	}
	for member := range n.units.Shape.Size {
		w.unitWindow.StateOf = append(w.unitWindow.StateOf, n.unitOf(member))
	}
	return w
}

// borrow returns a worker, whose beam is that of training. Labels need none.
func (n *Network) borrow() (w *worker, giveBack func()) {
	pool := n.workers
	w = pool.Get()
	w.Beam, w.Most, w.Least = 0, 0, 0
	if n.Lexicon != nil {
		w.Beam, w.Least = trainingBeam, leastPosterior
	}
	return w, func() { pool.Put(w) }
}

func (w *worker) open(d *model.Data, span tiling.Span, statistics []float64) {
	w.unitWindow.Open(d, span, w.units.statistics(statistics))
	if w.filler != nil {
		w.fillerWindow.Open(d, span, w.filler.statistics(statistics))
	}
}

func (w *worker) Rows() int { return w.unitWindow.Rows() }

func (w *worker) Score(row, emission int) float64 {
	if emission < w.firstFiller {
		return w.unitWindow.Score(row, emission)
	}
	return w.fillerWindow.Score(row, emission-w.firstFiller)
}

func (w *worker) add(row, emission int, gamma float64) {
	if emission < w.firstFiller {
		w.unitWindow.Add(row, emission, gamma)
	} else {
		w.fillerWindow.Add(row, emission-w.firstFiller, gamma)
	}
}

func (w *worker) flush() {
	w.unitWindow.Flush()
	if w.filler != nil {
		w.fillerWindow.Flush()
	}
}

// free returns the graph in which anything may be said.
func (w *worker) free() *graph.Graph {
	if w.Lexicon == nil {
		return w.compileLabels()
	}
	return w.compile(grammar.Loop(len(w.Lexicon.Words)))
}

// said returns the graph of a sequence's transcript. It has no path if the lexicon lacks a word.
func (w *worker) said(d *model.Data, sequence int) *graph.Graph {
	var words []int
	for _, word := range d.Transcript(sequence) {
		number := w.Lexicon.Number(word)
		if number < 0 {
			w.g.Reset()
			w.g.Finish()
			return w.g
		}
		words = append(words, number)
	}
	return w.compile(grammar.Transcript(words))
}

// each opens every sequence of a chunk in turn, with its graph: that of its transcript, or else the free one.
func (n *Network) each(c *model.Chunk, transcribed bool, statistics []float64, visit func(w *worker, line int, g *graph.Graph) error) error {
	w, giveBack := n.borrow()
	defer giveBack()
	var g *graph.Graph
	for line, span := range c.Spans {
		if transcribed && n.Lexicon != nil {
			g = w.said(c.Data, c.SequenceOf(span.First))
		} else if g == nil {
			g = w.free()
		}
		w.open(c.Data, span, statistics)
		if err := visit(w, line, g); err != nil {
			return err
		}
	}
	return nil
}
