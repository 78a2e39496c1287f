package stages_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A problem is a random model at its default settings, with data for it.
type problem struct {
	model     trees.Product
	spherical bool
	em        object
	table
}

func randomProblem(t *testing.T, r *rand.Rand, units int) problem {
	covariance := []string{"full", "diagonal", "spherical", "tied"}[r.IntN(4)]
	p, length := problem{spherical: covariance == "spherical", em: object{"restarts": 1}}, 1
	p.model = define(t, "gaussian", object{"covariance": covariance})
	if r.IntN(3) > 0 {
		method := []string{"kmeans", "split", "random"}[r.IntN(3)]
		p.model = define(t, "gmm", object{"covariance": covariance, "components": 1 + r.IntN(4), "initialization": object{"method": method}})
	}
	if r.IntN(3) == 0 {
		p.model, length = define(t, "hmm", object{"states": 1 + r.IntN(4), "emission": p.model, "topology": []string{"ergodic", "left_to_right"}[r.IntN(2)]}), 12
	}
	p.table = blobs(r, units, length, 1+r.IntN(5), 2+r.IntN(2))
	return p
}

// maySearch now and then leaves EM wholly at its defaults. A search is too dear for every seed.
func (p problem) maySearch(r *rand.Rand) {
	if r.IntN(30) == 0 {
		clear(p.em)
	}
}

func (p problem) decide(t *testing.T, training, test table) (trained, decided outcome) {
	t.Helper()
	trained = run(t, "train", "", object{"model": p.model, "data": training.set(), "em": p.em})
	return trained, run(t, "decision", "map", object{"model": trained.product, "data": test.set()})
}

// roughen gives data the troubles that real data has.
func roughen(r *rand.Rand, tb table) table {
	width := len(tb.rows[0])
	scales, troubles := make([]float64, width), make([]int, width)
	for d := range scales {
		scales[d], troubles[d] = math.Pow(10, 24*r.Float64()-12), r.IntN(9)
	}
	gaps, outliers, previous := []float64{0, 0, 0.05, 0.4}[r.IntN(4)], []float64{0, 0, 0.01}[r.IntN(3)], 0.0
	tb = tb.mapped(func(d int, v float64) float64 {
		v = []float64{v, v, v, v, math.Round(v), 7, previous, max(v, 0), v + 1e9}[troubles[d]]
		previous = v
		if r.Float64() < outliers {
			v *= 1e6
		}
		if r.Float64() < gaps {
			return math.NaN()
		}
		return v * scales[d]
	})
	for i, copies := 0, []float64{0, 0.3, 0.9}[r.IntN(3)]; i < len(tb.rows); i++ {
		if r.Float64() < copies {
			tb.rows[i] = tb.rows[r.IntN(i+1)]
		}
	}
	return tb
}

func TestDefaultsSurviveRoughData(t *testing.T) {
	eachSeed(t, 400, func(t *testing.T, r *rand.Rand) {
		p := randomProblem(t, r, []int{3, 12, 150}[r.IntN(3)])
		tb := roughen(r, p.table)
		p.maySearch(r)
		if r.IntN(4) == 0 && tb.lengths == nil {
			for i := 3; i < len(tb.labels); i += 2 {
				tb.labels[i] = -1
			}
		}
		trained, decided := p.decide(t, tb, tb)
		for _, member := range trained.product.(*model.Trained).Members {
			checkParameters(t, parameter.Visible(member))
		}
		history := as[[]float64](t, trained.results["history"])
		for i := 1; i < len(history); i++ {
			if !(history[i] >= history[i-1]-1e-3*float64(len(tb.rows))) {
				t.Fatalf("the objective fell from %v to %v", history[i-1], history[i])
			}
		}
		table := decided.product.(*data.Table)
		for line := range table.Lines() {
			sum := 0.0
			for _, c := range table.Columns[1:] {
				sum += c.Numbers[line]
			}
			near(t, "the sum of the posteriors", sum, 1, 1e-12)
		}
	})
}

// In this problem, the share that the forward pass rounds up would be enough for an outlier to move a variance.
func TestAnOutlierWeighsNothingInAStateThatCannotEmitIt(t *testing.T) {
	r := chance.NewRandom(11061)
	p := randomProblem(t, r, []int{3, 12, 150}[r.IntN(3)])
	tb := roughen(r, p.table)
	if trained, _ := p.decide(t, tb, tb); trained.results["stop"] != "converged" {
		t.Error("EM stopped at", trained.results["stop"])
	}
}

// With a shared intercept and free lags, these data are so ill-conditioned that rounding turns an M-step downhill.
func TestAnMStepThatRoundingSpoilsIsShortened(t *testing.T) {
	for _, seed := range []uint64{229, 237, 272, 766, 1426, 1555, 1769} {
		r := chance.NewRandom(seed)
		covariance := []string{"full", "diagonal", "spherical"}[r.IntN(3)]
		emission := define(t, "gaussian", object{"lags": 1, "shared": []any{"mean"}, "covariance": covariance})
		chain := define(t, "hmm", object{"states": 2 + r.IntN(2), "emission": emission})
		tb := roughen(r, blobs(r, []int{3, 12}[r.IntN(2)], 12, 1+r.IntN(3), 2))
		trained := run(t, "train", "", object{"model": chain, "data": tb.set(), "em": object{"restarts": 1}})
		history := as[[]float64](t, trained.results["history"])
		near(t, "the last objective", history[len(history)-1], slices.Max(history), 1e-5)
	}
}

func checkParameters(t *testing.T, parameters object) {
	t.Helper()
	trees.Rewrite(trees.Of(parameters), func(node any) any {
		if number, _ := node.(float64); node == nil || math.IsInf(number, 0) {
			t.Fatalf("a parameter is not finite: %v", parameters)
		}
		own, _ := node.(object)
		rows, _ := own["transitions"].([]any)
		for _, row := range append(rows, own["initial"], own["weights"]) {
			if row != nil {
				near(t, "the sum of a distribution", kernel.Sum(row.([]float64)), 1, 1e-12)
			}
		}
		return node
	})
}

func sameDecisions(t *testing.T, a, b outcome, tolerance float64) {
	t.Helper()
	allNear(t, "p_0", a.column("p_0").Numbers, b.column("p_0").Numbers, tolerance)
	if !slices.Equal(a.column("prediction").Integers, b.column("prediction").Integers) {
		t.Fatal("the predictions differ")
	}
}

func TestUnitsAndOriginsChangeNoDecision(t *testing.T) {
	eachSeed(t, 120, func(t *testing.T, r *rand.Rand) {
		p := randomProblem(t, r, []int{9, 120}[r.IntN(2)])
		if r.IntN(3) == 0 {
			p.table = p.mapped(func(_ int, v float64) float64 { return math.Round(4 * v) })
		}
		scales, shifts := make([]float64, 8), make([]float64, 8)
		for d := range scales {
			scales[d], shifts[d] = math.Pow(10, 24*r.Float64()-12), 1000*r.NormFloat64()
			if p.spherical {
				scales[d] = scales[0]
			}
		}
		moved := p.mapped(func(d int, v float64) float64 { return (v + shifts[d]) * scales[d] })
		p.maySearch(r)
		_, before := p.decide(t, p.table, p.table)
		_, after := p.decide(t, moved, moved)
		sameDecisions(t, before, after, 1e-4)
	})
}

func TestAWeightIsThatManyCopies(t *testing.T) {
	eachSeed(t, 80, func(t *testing.T, r *rand.Rand) {
		p := randomProblem(t, r, 90)
		p.em["tolerance"] = 1e-4 // Accelerated steps magnify rounding, up to what their stop leaves.
		weighted, copied, first := p.table, table{}, 0
		for unit := range 90 {
			length, copies := 1, r.IntN(4)
			if p.lengths != nil {
				length, copied.lengths = p.lengths[unit], append(copied.lengths, slices.Repeat(p.lengths[unit:unit+1], copies)...)
			}
			weighted.weights = append(weighted.weights, slices.Repeat([]float64{float64(copies)}, length)...)
			copied.rows = append(copied.rows, slices.Repeat(p.rows[first:][:length], copies)...)
			copied.labels, first = append(copied.labels, slices.Repeat(p.labels[first:][:length], copies)...), first+length
		}
		byWeight, a := p.decide(t, weighted, p.table)
		byCopies, b := p.decide(t, copied, p.table)
		sameDecisions(t, a, b, 1e-6)
		near(t, "the BIC", byWeight.number("bic"), byCopies.number("bic"), 1e-8)
	})
}

func TestInferenceNeverReadsTheLabel(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, r *rand.Rand) {
		p, bare := randomProblem(t, r, 40), table{}
		bare.rows, bare.lengths = p.rows, p.lengths
		classes := run(t, "train", "", object{"model": p.model, "data": p.set(), "em": p.em}).product
		states := run(t, "train", "", object{"model": define(t, "hmm", object{"emission": define(t, "gaussian", object{})}), "data": p.set(), "labels": "states", "em": p.em}).product
		for block, trained := range map[string]any{"decision map": classes, "score ": classes, "decode viterbi": states, "decode posterior": states, "decode filter": states} {
			kind, name, _ := strings.Cut(block, " ")
			with := run(t, kind, name, object{"model": trained, "data": p.set()}).product.(*data.Table)
			without := run(t, kind, name, object{"model": trained, "data": bare.set()}).product.(*data.Table)
			for i, c := range with.Columns {
				if !slices.Equal(c.Numbers, without.Columns[i].Numbers) || !slices.Equal(c.Integers, without.Columns[i].Integers) {
					t.Fatalf("%s: %s depends on the label", block, c.Name)
				}
			}
		}
	})
}

func TestThreadsKernelsAndMemoryChangeNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	defer kernel.Use(kernel.Active()) //nolint:errcheck // It is in use.
	defer memory.SetBudget(memory.Budget())
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand) {
		p := randomProblem(t, r, 3000)
		if strings.HasSuffix(t.Name(), "_0") { // A start sees only a sample of so many rows, which is copied if they are on disk.
			p.model, p.table = define(t, "gmm", object{"components": 2, "initialization": object{"method": "kmeans"}}), blobs(r, 70000, 1, 2, 2)
		}
		p.rows[5][0] = math.NaN()
		if r.IntN(2) == 0 && p.lengths != nil {
			p.lengths, p.labels = []int{len(p.rows) - 3000, 3000}, append(make([]int, len(p.rows)-3000), slices.Repeat([]int{1}, 3000)...)
		}
		p.em["max_iterations"] = 4
		if slices.Contains([]string{"seed_0", "seed_2", "seed_3"}, path.Base(t.Name())) { // A search is too dear for every seed.
			delete(p.em, "restarts")
		}
		digests := map[string]string{}
		for i, name := range append(kernel.Names(), kernel.Names()[0]) {
			if err := kernel.Use(name); err != nil {
				t.Fatal(err)
			}
			runtime.GOMAXPROCS(1 + 2*i)
			spools, owner, before := i%2 == 1, memory.Own(), memory.Spooled()
			memory.SetBudget(math.MaxInt64, "")
			if spools {
				memory.SetBudget(0, t.TempDir())
			}
			set := p.set()
			set.Values = append(memory.Allocate[float64](len(set.Values))[:0], set.Values...)
			trained := run(t, "train", "", object{"model": p.model, "data": set, "em": p.em})
			digests[run(t, "decision", "map", object{"model": trained.product, "data": set}).product.Digest()+trained.product.Digest()] = name
			if spooled := memory.Spooled() - before; (spooled > 0) != spools {
				t.Fatal(spooled, "bytes are on disk")
			}
			owner.Free()
		}
		if len(digests) > 1 {
			t.Fatal("the results differ among", slices.Collect(maps.Values(digests)))
		}
	})
}
