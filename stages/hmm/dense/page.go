package dense

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

const (
	lanes = kernel.Lanes
	steps = kernel.TileWidth / lanes // of a block
)

// A page is what the lanes hold at one time. A sequence may run on from the end of one lane into the start of the next.
type page struct {
	pieces    []piece // lane by lane
	steps     int
	cut       bool // Some sequence runs on.
	corrected int  // steps that the forward pass took again
	// α of the row before the page and β of its last row, if it holds part of a sequence and they are known.
	before, after kernel.Matrix
}

// A piece is the rows of one sequence that lie in one lane. It starts with a block.
type piece struct {
	line          int
	first, length int
	lane, step    int  // where it starts
	opens, closes bool // its sequence
	margin        bool // It is there only to find the messages at its neighbour's edge.

	logLikelihood float64
	inexact       bool
}

func (p *piece) lastStep() int { return p.step + p.length - 1 }

// wholeBlocks rounds a count of steps up.
func wholeBlocks(count int) int { return (count + steps - 1) / steps * steps }

// sideBySide gives each sequence a lane.
func (pass *Pass) sideBySide(lines []int) *page {
	p := &page{pieces: make([]piece, len(lines))}
	for lane, line := range lines {
		span := pass.Spans[line]
		p.pieces[lane] = piece{line: line, first: span.First, length: span.Len(), lane: lane, opens: true, closes: true}
		p.steps = max(p.steps, span.Len())
	}
	return p
}

// endToEnd fills the lanes evenly with some sequences, whatever their lengths. Each counts in rows as whole blocks.
func (pass *Pass) endToEnd(lines []int, rows int) *page {
	p := &page{pieces: make([]piece, 0, lanes+len(lines)), steps: wholeBlocks((rows + lanes - 1) / lanes)}
	for _, line := range lines {
		pass.lay(p, line, pass.Spans[line].First, pass.Spans[line].End)
	}
	return p
}

// lay adds some rows of a sequence to the end of a page.
func (pass *Pass) lay(p *page, line, first, end int) {
	at, span := 0, pass.Spans[line]
	if len(p.pieces) > 0 {
		last := p.pieces[len(p.pieces)-1]
		at = last.lane*p.steps + last.step + wholeBlocks(last.length)
	}
	for first < end {
		next := piece{line: line, first: first, lane: at / p.steps, step: at % p.steps, opens: first == span.First}
		next.length = min(end-first, p.steps-next.step)
		first += next.length
		at += next.length
		next.closes = first == span.End
		p.pieces, p.cut = append(p.pieces, next), p.cut || !next.opens || !next.closes
	}
}

// paginate divides a long sequence among pages of about some steps. Some lanes at each end of a page are margins, which
// repeat rows of its neighbours.
func (pass *Pass) paginate(line, mostSteps, margins int) []*page {
	span, own := pass.Spans[line], lanes-2*margins
	count := (span.Len()-1)/(own*mostSteps) + 1
	blocks := (span.Len()-1)/(own*count*steps) + 1
	length := (blocks | 1) * steps // An odd count keeps the lanes' rows out of one set of the cache.
	var pages []*page
	for first := span.First; first < span.End; first += own * length {
		p, end := &page{pieces: make([]piece, 0, lanes), steps: length}, first+own*length
		pass.lay(p, line, max(span.First, first-margins*length), min(span.End, end+margins*length))
		for i := range p.pieces {
			p.pieces[i].margin = p.pieces[i].first < first || p.pieces[i].first >= end
		}
		pages = append(pages, p)
	}
	return pages
}

// ownLanes returns the range of a page's lanes that are no margins.
func (p *page) ownLanes() (first, end int) {
	first = slices.IndexFunc(p.pieces, func(p piece) bool { return !p.margin })
	for end = first; end < len(p.pieces) && !p.pieces[end].margin; {
		end++
	}
	return first, end
}

// spreadInexact marks all of a sequence's pieces if it finds one marked.
func (p *page) spreadInexact() {
	for i := range p.pieces {
		for other := 0; p.pieces[i].inexact && other < len(p.pieces); other++ {
			if p.pieces[other].line == p.pieces[i].line {
				p.pieces[other].inexact = true
			}
		}
	}
}
