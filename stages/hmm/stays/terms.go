package stays

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Sums are taken in plain arithmetic, over numbers from e^leastLog to e^mostLog, and smaller ones count as 0. What that
// loses cannot matter to a sum above e^safeLog. Any other sum is done again in logs, so all are exact.
const (
	leastLog = -345
	mostLog  = 100
	safeLog  = -200
	// negligible is how far a log lies under another when it adds nothing to it.
	negligible = 42
)

var (
	never   = math.Inf(-1)
	safeSum = math.Exp(safeLog)
)

// chances are probabilities with their logs.
type chances struct{ plain, logs []float64 }

func chancesOf(logs []float64) chances {
	c := chances{make([]float64, len(logs)), logs}
	for i, log := range logs {
		c.plain[i] = expOrZero(log)
	}
	return c
}

// terms are numbers of any size: term i is exp(offset + logs[i]).
type terms struct {
	chances
	offset float64
}

// set copies some logs.
func (t *terms) set(logs []float64) {
	t.logs = slices.Grow(t.logs[:0], len(logs))[:len(logs)]
	t.plain = slices.Grow(t.plain[:0], len(logs))[:len(logs)]
	t.offset = largest(logs)
	for i, log := range logs {
		t.logs[i] = log - t.offset
		t.plain[i] = expOrZero(t.logs[i])
	}
}

// largest is the largest of some logs, or 0 if all are −∞.
func largest(logs []float64) float64 {
	peak := never
	for _, log := range logs {
		if log > peak {
			peak = log
		}
	}
	return finiteOrZero(peak)
}

func finiteOrZero(log float64) float64 {
	if log == never {
		return 0
	}
	return log
}

// rebase changes the offset, and no term.
func (t *terms) rebase(offset float64) {
	shift := t.offset - offset
	for i := range t.logs {
		t.logs[i] += shift
		t.plain[i] = expOrZero(t.logs[i])
	}
	t.offset = offset
}

// sum is log Σ term_i · by_i.
func (t *terms) sum(by chances) float64 {
	if total := floats.Dot(t.plain, by.plain[:len(t.plain)]); total > safeSum {
		return t.offset + quickLog(total)
	}
	peak, _ := t.best(by)
	if peak == never {
		return never
	}
	if top := largest(t.logs); top < safeLog/4 { // The next sum may then be quick again.
		t.rebase(t.offset + top)
	}
	total := 0.0
	for i, log := range t.logs {
		if gap := log + by.logs[i] + t.offset - peak; gap > -negligible {
			total += expOrZero(gap)
		}
	}
	return peak + math.Log(total)
}

// best is the log of the largest term_i · by_i, and the first such i.
func (t *terms) best(by chances) (peak float64, at int) {
	peak = never
	for i, log := range t.logs {
		if log+by.logs[i] > peak {
			peak, at = log+by.logs[i], i
		}
	}
	return peak + t.offset, at
}

// A tally holds expected counts for each entry of some chances: raw_i · chance_i + exact_i.
type tally struct{ raw, exact []float64 }

// reach makes room for some entries.
func (c *tally) reach(count int) {
	if more := count - len(c.raw); more > 0 {
		c.raw = append(c.raw, make([]float64, more)...)
		c.exact = append(c.exact, make([]float64, more)...)
	}
}

// share adds mass · term_i · by_i / exp(logTotal) to each count.
func (c *tally) share(mass float64, t *terms, by chances, logTotal float64) {
	c.reach(len(t.logs))
	if gap := t.offset - logTotal; gap < -safeLog {
		floats.AddScaled(c.raw[:len(t.plain)], mass*expOrZero(gap), t.plain)
		return
	}
	for i, log := range t.logs {
		c.exact[i] += mass * expOrZero(log+by.logs[i]+t.offset-logTotal)
	}
}

func (c *tally) addTo(counts []float64, by chances) {
	for i, raw := range c.raw {
		counts[i] += float64(raw*by.plain[i]) + c.exact[i]
	}
}

// A window holds a term for each stay that a state may be in, shortest first: term i is for a stay of i + 1 rows.
type window struct {
	terms
	room chances // The terms lie within it, and new ones go before them.
	head int
}

func (w *window) len() int { return len(w.logs) }

// keep drops all but the shortest stays.
func (w *window) keep(count int) {
	w.chances = chances{w.room.plain[w.head:][:count], w.room.logs[w.head:][:count]}
}

// push makes every stay a row longer, and starts one more.
func (w *window) push(log float64) {
	switch {
	case w.len() == 0 && log == never:
		return
	case w.len() == 0 || log-w.offset > mostLog:
		w.rebase(log)
	}
	if w.head == 0 {
		w.load(w.chances)
	}
	w.head--
	w.keep(w.len() + 1)
	w.logs[0] = log - w.offset
	w.plain[0] = expOrZero(w.logs[0])
}

// load puts some terms at the far end of the room.
func (w *window) load(from chances) {
	count := len(from.logs)
	if size := 2*count + 64; len(w.room.logs) < size {
		w.room = chances{make([]float64, 2*size), make([]float64, 2*size)}
	}
	w.head = len(w.room.logs) - count
	w.keep(count)
	copy(w.plain, from.plain)
	copy(w.logs, from.logs)
}

// scale multiplies every term by exp(log).
func (w *window) scale(log float64) {
	if log == never {
		w.keep(0)
		return
	}
	w.offset += log
}

// trim drops the longest stays, while the chance that they go on is a margin under that of some stay ending now.
// Shorter stays then outweigh them at every later row too.
func (w *window) trim(ending, survival chances, end, margin float64) {
	count := w.len()
	for ; count > 0; count-- {
		log := w.offset + w.logs[count-1]
		if log+survival.logs[count] > end-margin {
			break
		}
		if log+ending.logs[count-1] > end-margin/2 { // It was a part of what the others are held against.
			end = never
		}
	}
	w.keep(count)
}

func logAdd(a, b float64) float64 {
	if b == never {
		return a
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}
