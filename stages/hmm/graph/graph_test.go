package graph

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A table is scores by row and emission, which counts how often it is asked.
type table struct {
	logs  [][]float64
	asked int
}

func (t *table) Rows() int { return len(t.logs) }

func (t *table) Score(row, emission int) float64 {
	t.asked++
	return t.logs[row][emission]
}

const emissions, tags = 3, 4

// randomCase has silent states in any order, shared emissions and tags, and zeros.
func randomCase(random *rand.Rand, scale float64) (*Graph, *table) {
	g := New()
	for range 2 + random.IntN(5) {
		g.AddState(max(Silent, random.IntN(emissions+2)-2))
	}
	rank := random.Perm(g.States())
	for from := range g.States() {
		for to := 1; to < g.States(); to++ {
			cyclic := g.Emission(from) == Silent && g.Emission(to) == Silent && from != Start && rank[to] <= rank[from]
			if !cyclic && random.IntN(2) == 0 {
				g.AddArc(from, to, random.NormFloat64(), random.IntN(tags+1)-1)
			}
		}
		if random.IntN(2) == 0 {
			g.SetFinal(from, random.NormFloat64())
		}
	}
	g.Finish()
	scores := &table{logs: make([][]float64, 1+random.IntN(4))}
	for row := range scores.logs {
		for range emissions {
			scores.logs[row] = append(scores.logs[row], scale*random.NormFloat64()+math.Log(float64(min(1, random.IntN(12)))))
		}
	}
	return g, scores
}

// enumerate visits every path that takes some rows, with its weight short of the final one.
func enumerate(g *Graph, scores *table, rows int, visit func(path []Arc, end int, weight float64)) {
	var walk func(path []Arc, at, row int, weight float64)
	walk = func(path []Arc, at, row int, weight float64) {
		if row == rows {
			visit(path, at, weight)
		}
		for _, arc := range g.Arcs(at) {
			if emission := g.Emission(int(arc.To)); emission == Silent {
				walk(append(path, arc), int(arc.To), row, weight+arc.Weight)
			} else if row < rows {
				walk(append(path, arc), int(arc.To), row+1, weight+arc.Weight+scores.logs[row][emission])
			}
		}
	}
	walk(nil, Start, 0, 0)
}

// sums returns the log of the sum over all whole paths, and the best one's weight.
func sums(g *Graph, scores *table) (total, best float64) {
	best = impossible
	enumerate(g, scores, scores.Rows(), func(_ []Arc, end int, weight float64) { best = max(best, weight+g.states[end].final) })
	if best == impossible {
		return best, best
	}
	enumerate(g, scores, scores.Rows(), func(_ []Arc, end int, weight float64) { total += math.Exp(weight + g.states[end].final - best) })
	return best + math.Log(total), best
}

func expectNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= 1e-10*max(1, math.Abs(want)) && !math.IsInf(want, 0)) {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// eachCase reuses one pass for all, with scores far beyond a float64's range, and with too little room for a trellis.
func eachCase(t *testing.T, check func(p *Pass, g *Graph, scores *table)) {
	random, p, possible := rand.New(rand.NewPCG(1, 2)), new(Pass), 0
	for i := range 1200 {
		g, scores := randomCase(random, []float64{1, 2000}[i%2])
		p.Room = []int{0, 1, 5}[i%3]
		check(p, g, scores)
		if total, _ := sums(g, scores); total > impossible {
			possible++
		}
	}
	if possible < 400 || possible > 1100 {
		t.Fatalf("%d cases have a path; both kinds should be common", possible)
	}
}

func TestForwardAndBackwardAgreeWithEnumeration(t *testing.T) {
	const weight = 2.5
	eachCase(t, func(p *Pass, g *Graph, scores *table) {
		want, _ := sums(g, scores)
		got, _ := p.Forward(t.Context(), g, scores)
		expectNear(t, "the likelihood", got, want)
		if want == impossible {
			return
		}
		counts, gammas := make([]float64, tags), map[[2]int]float64{}
		if err := p.Backward(t.Context(), weight, counts, func(row, state int, gamma float64) { gammas[[2]int{row, state}] += gamma }); err != nil {
			t.Fatal(err)
		}
		enumerate(g, scores, scores.Rows(), func(path []Arc, end int, log float64) {
			share, row := weight*math.Exp(log+g.states[end].final-want), 0
			for _, arc := range path {
				if arc.Tag != NoTag {
					counts[arc.Tag] -= share
				}
				if g.Emission(int(arc.To)) != Silent {
					gammas[[2]int{row, int(arc.To)}] -= share
					row++
				}
			}
		})
		for _, miss := range counts {
			expectNear(t, "a count's error", miss, 0)
		}
		for _, miss := range gammas {
			expectNear(t, "a posterior's error", miss, 0)
		}
	})
}

func TestViterbiFindsTheBestPath(t *testing.T) {
	eachCase(t, func(p *Pass, g *Graph, scores *table) {
		_, want := sums(g, scores)
		path, got, _ := p.Viterbi(t.Context(), g, scores)
		expectNear(t, "the best weight", got, want)
		if want == impossible {
			return
		}
		at, row, weight := Start, 0, 0.0
		for _, arc := range path {
			if int(arc.From) != at {
				t.Fatalf("the path %v is broken", path)
			}
			at = int(arc.To)
			weight += arc.Weight
			if g.Emission(at) != Silent {
				weight += scores.logs[row][g.Emission(at)]
				row++
			}
		}
		expectNear(t, "the path's rows", float64(row), float64(scores.Rows()))
		expectNear(t, "the path's weight", weight+g.states[at].final, want)
	})
}

func TestFilterAgreesWithEnumeration(t *testing.T) {
	random, p := rand.New(rand.NewPCG(3, 4)), new(Pass)
	for range 300 {
		g, scores := randomCase(random, 1)
		logs := 0.0
		_ = p.Filter(t.Context(), g, scores, func(row int, logC float64, states []int, posteriors []float64) {
			alphas, total := map[int]float64{}, 0.0
			enumerate(g, scores, row+1, func(_ []Arc, end int, weight float64) {
				if g.Emission(end) != Silent {
					alphas[end] += math.Exp(weight)
					total += math.Exp(weight)
				}
			})
			logs += logC
			expectNear(t, "the likelihood so far", logs, math.Log(total))
			for i, state := range states {
				expectNear(t, "a posterior", posteriors[i], alphas[state]/total)
			}
		})
	}
}

func TestANarrowBeamStillFindsAPath(t *testing.T) {
	eachCase(t, func(p *Pass, g *Graph, scores *table) {
		p.Beam, p.Most = 0.1, 1
		total, best := sums(g, scores)
		forward, _ := p.Forward(t.Context(), g, scores)
		_, viterbi, _ := p.Viterbi(t.Context(), g, scores)
		if forward > total+1e-9 || viterbi > best+1e-9 || (min(forward, viterbi) == impossible) != (total == impossible) {
			t.Fatalf("the beam gives %v and %v, and all paths %v and %v", forward, viterbi, total, best)
		}
	})
}

func TestTheBeamSavesScoresAndMemory(t *testing.T) {
	const length, stay = 300, 10
	g, scores := New(), new(table)
	for i := range length {
		state := g.AddState(i % emissions)
		g.AddArc(state-1, state, -2, NoTag)
		g.AddArc(state, state, -0.1, NoTag)
		for range stay {
			logs := []float64{-20, -20, -20}
			logs[i%emissions] = 0
			scores.logs = append(scores.logs, logs)
		}
	}
	g.SetFinal(length, 0)
	g.Finish()
	expectNear(t, "the shortest path", float64(g.Shortest()), length)
	p := &Pass{Beam: 15, Room: 100}
	_, got, _ := p.Viterbi(t.Context(), g, scores)
	expectNear(t, "the best weight", got, length*(-2-0.1*(stay-1)))
	if scores.asked > 3*scores.Rows() || len(p.tokens) > 2*scores.Rows() {
		t.Errorf("%d rows took %d scores and %d tokens", scores.Rows(), scores.asked, len(p.tokens))
	}
}

func TestLogAddAgreesWithItsFormula(t *testing.T) {
	for d := 0.0; d < 45; d += 0.00137 {
		if got, want := logAdd(-d, 0), math.Log1p(math.Exp(-d)); !(math.Abs(got-want) < 1e-14) {
			t.Fatalf("at %v apart it gives %v, want %v", d, got, want)
		}
	}
	expectNear(t, "the sum of no paths", logAdd(impossible, impossible), impossible)
	expectNear(t, "the sum of one", logAdd(impossible, -3), -3)
}
