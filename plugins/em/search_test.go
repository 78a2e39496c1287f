package em_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/mixture"
)

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A problem is rows drawn from known parameters.
type problem struct {
	definition *model.Definition
	truth      object
	data       *model.Data
	refuses    func(model.Start) bool // the starts that are impossible, if any
}

func newProblem(d *plugins.Declaration, arguments, truth object, rows int) problem {
	return newSequences(d, arguments, truth, 1, rows)
}

func newSequences(d *plugins.Declaration, arguments, truth object, count, length int) problem {
	rows, random := count*length, chance.NewRandom(1)
	p := problem{definition: must(plugintest.Define(d, arguments)), truth: trees.Of(truth).(object)}
	given := *p.definition
	given.Initialization.Parameters = p.truth
	trained := must(given.For(nil))
	set := data.Set{Features: trained.Features, Values: make([]float64, rows*len(trained.Features))}
	for sequence := range slices.Chunk(set.Values, length*len(set.Features)) {
		must(0, estimator.DrawGiven(must(trained.Model()), 0, random, nil, sequence, make([]int64, length)))
	}
	for row := 0; count > 1 && row <= rows; row += length {
		set.Starts = append(set.Starts, int32(row))
	}
	p.data = &model.Data{Set: data.NewOrigin(rows).Adopt(set)}
	return p
}

// train fits from the given parameters, or else from the model's own start.
func (p problem) train(ctx context.Context, observer contract.Observer, settings em.Settings, from object) (*em.Fit, error) {
	fits, err := em.Train(ctx, observer, []*em.Task{{
		Data: p.data, Members: 1, Definition: p.definition, Chosen: from != nil,
		Shape: model.Shape{Space: must(survey.Measure(context.Background(), p.data.Set)), Size: 1, Siblings: 1},
		Start: func(ctx context.Context, m model.Model, sample model.Group, start model.Start) error {
			if p.refuses != nil && p.refuses(start) {
				return errors.New("an impossible start")
			}
			if from != nil {
				return m.SetParameters(0, from)
			}
			return p.definition.Initialize(ctx, m, []model.Group{sample}, start)
		},
	}}, settings)
	if err != nil {
		return nil, err
	}
	return fits[0], nil
}

func (p problem) fit(settings em.Settings, from object) *em.Fit {
	return must(p.train(context.Background(), contract.Unobserved{}, settings, from))
}

var patient = em.Settings{Tolerance: new(1e-10), MaxIterations: new(20_000)}

// stripes are long, parallel and slanted, so that k-means cuts across them.
func stripes(rows int) problem {
	slant := [][]float64{{25, 24.9}, {24.9, 25}}
	return newProblem(mixture.GMM, object{"components": 4}, object{
		"weights": []float64{0.25, 0.25, 0.25, 0.25}, "means": [][]float64{{0, 0}, {1, -1}, {2, -2}, {3, -3}},
		"covariances": [][][]float64{slant, slant, slant, slant},
	}, rows)
}

// overlapping components make plain EM crawl.
func overlapping() problem {
	return newProblem(mixture.GMM, object{"components": 3, "covariance": "diagonal"}, object{
		"weights": []float64{0.3, 0.4, 0.3}, "means": [][]float64{{0}, {2.2}, {4.4}}, "covariances": [][]float64{{1}, {1}, {1}},
	}, 4000)
}

// line is a left-to-right chain whose short stays lie beside long ones that are much like them.
func line() problem {
	stays := []float64{0.93, 0.6, 0.85, 0.95, 0.55, 0.9, 0.65, 0.92, 1}
	means := []float64{0, 1.5, -2, 1, 2.5, -1, -2.5, 3, 0}
	initial, transitions, emissions := make([]float64, len(stays)), [][]float64{}, []any{}
	for state, stay := range stays {
		moves := make([]float64, len(stays)+1)
		moves[state], moves[state+1] = stay, 1-stay
		transitions = append(transitions, moves[:len(stays)])
		emissions = append(emissions, object{"mean": []float64{means[state]}, "covariance": [][]float64{{0.5}}})
	}
	initial[0] = 1
	arguments := object{"states": len(stays), "topology": "left_to_right", "emission": must(plugintest.Define(gaussian.Declaration, nil))}
	return newSequences(hmm.Declaration, arguments, object{"initial": initial, "transitions": transitions, "emissions": emissions}, 50, 120)
}

func TestTheSearchDoesAsWellAsStartingFromTheTruth(t *testing.T) {
	for name, p := range map[string]problem{
		"stripes":          stripes(800),
		"a line":           line(),
		"stripes, sampled": stripes(120_000),
		"a die that sticks": newProblem(hmm.Declaration, object{"states": 3, "alphabet": 4}, object{
			"initial": []float64{1, 0, 0}, "transitions": [][]float64{{0.98, 0.01, 0.01}, {0.01, 0.98, 0.01}, {0.01, 0.01, 0.98}},
			"emissions": [][]float64{{0.25, 0.25, 0.25, 0.25}, {0.5, 0.2, 0.2, 0.1}, {0.1, 0.2, 0.2, 0.5}},
		}, 4000),
	} {
		mark, found := p.fit(em.Settings{}, p.truth).LogLikelihood, p.fit(em.Settings{}, nil)
		if found.LogLikelihood < mark-1 || !found.Converged || found.Degenerate > 0 || found.Agreement < 2 {
			t.Errorf("%s: the search ends at %v with %d starts agreeing; from the truth, EM reaches %v", name, found.LogLikelihood, found.Agreement, mark)
		}
		if one := p.fit(em.Settings{Restarts: new(1), Tolerance: new(1e-4)}, nil); name == "stripes" && one.LogLikelihood > mark-10 {
			t.Errorf("%s: one plain start reaches %v, so the problem shows nothing", name, one.LogLikelihood)
		}
	}
}

func TestALooseToleranceCoarsensTheSearchButKeepsIt(t *testing.T) {
	const rows, tolerance = 2000, 1e-3
	p := stripes(rows)
	mark, loose := p.fit(em.Settings{}, p.truth).LogLikelihood, p.fit(em.Settings{Tolerance: new(tolerance)}, nil)
	if loose.LogLikelihood < mark-10*tolerance*rows {
		t.Errorf("the search ends at %v; from the truth, EM reaches %v", loose.LogLikelihood, mark)
	}
	// With components to spare, there are many tops, all about as high.
	p.definition = must(plugintest.Define(mixture.GMM, object{"components": 12}))
	if loose, fine := p.fit(em.Settings{Tolerance: new(tolerance)}, nil), p.fit(em.Settings{}, nil); loose.Passes > fine.Passes/3 {
		t.Errorf("it takes %v passes, and %v without a tolerance", loose.Passes, fine.Passes)
	}
}

func TestRestartsFromOnePlaceDoNotConfirmEachOther(t *testing.T) {
	p, four := overlapping(), em.Settings{Restarts: new(4)}
	if given, drawn := p.fit(four, p.truth), p.fit(four, nil); given.Agreement != 1 || drawn.Agreement < 2 {
		t.Errorf("%d given starts agree, and %d drawn ones", given.Agreement, drawn.Agreement)
	}
}

func TestAccelerationReachesPlainEMsTopInAFractionOfThePasses(t *testing.T) {
	p := overlapping()
	plain, fast := p.fit(patient, p.truth), p.fit(em.Settings{}, p.truth)
	if gap := plain.LogLikelihood - fast.LogLikelihood; gap > 0.01 || !fast.Converged {
		t.Errorf("it stopped %v short", gap)
	}
	needed := slices.IndexFunc(plain.History, func(v float64) bool { return v >= fast.LogLikelihood-0.001 })
	if fast.Passes > float64(needed)/4 {
		t.Errorf("it took %v passes, and plain EM %d", fast.Passes, needed)
	}
	if !slices.IsSorted(fast.History) {
		t.Error("the objective fell:", fast.History)
	}
}

func TestToleranceZeroRunsExactlyTheStepsAskedFor(t *testing.T) {
	if fit := overlapping().fit(em.Settings{Tolerance: new(0.0), MaxIterations: new(7)}, nil); fit.Iterations != 7 || fit.Passes != 8 {
		t.Errorf("%d steps in %v passes", fit.Iterations, fit.Passes)
	}
}

func TestAStartThatFailsIsNotTriedAgain(t *testing.T) {
	p := stripes(200)
	p.refuses = func(start model.Start) bool { return start.Method != "" && start.Method != partition.Shares }
	fit := p.fit(em.Settings{}, nil)
	for i, history := range fit.Starts {
		if slices.ContainsFunc(fit.Starts[:i], func(other []float64) bool { return slices.Equal(other, history) }) {
			t.Errorf("start %d repeats an earlier one, so their agreement shows nothing", i)
		}
	}
	if len(fit.Starts) < 2 {
		t.Error("the search gave up at its first failure")
	}
}

func TestThreadsChangeNoBitOfASearch(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	p, digests := stripes(3000), map[string]bool{}
	for _, threads := range []int{1, 5} {
		runtime.GOMAXPROCS(threads)
		digests[trees.Digest(trees.Of(p.fit(em.Settings{}, nil)))] = true
	}
	if len(digests) > 1 {
		t.Error("the fits differ")
	}
}

// An interrupter keeps checkpoints, and cancels the run at some report of progress.
type interrupter struct {
	contract.Unobserved
	sync.Mutex
	saved  any
	when   func(contract.Progress) bool
	cancel func()
}

func (i *interrupter) Progress(p contract.Progress) {
	i.Lock()
	defer i.Unlock()
	if i.when(p) {
		i.cancel()
	}
}

func (i *interrupter) Save(_ string, tree any) { i.saved = tree }
func (i *interrupter) Load(string) any         { return i.saved }

func TestAResumedTrainingEndsWithTheSameBits(t *testing.T) {
	for name, c := range map[string]struct {
		problem
		settings em.Settings
		when     func(contract.Progress) bool
	}{
		"in a leap":     {overlapping(), em.Settings{Restarts: new(1)}, func(p contract.Progress) bool { return p.Iteration == 6 }},
		"in the search": {stripes(200), em.Settings{}, func(p contract.Progress) bool { return p.Searching && p.Iteration > 900 }},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		observer := &interrupter{when: c.when, cancel: cancel}
		if _, err := c.train(ctx, observer, c.settings, nil); err == nil || len(trees.Leaves[[]float64](observer.saved)) == 0 {
			t.Fatalf("%s: it was not interrupted after it had something to save", name)
		}
		resumed := must(c.train(t.Context(), observer, c.settings, nil))
		if whole := c.fit(c.settings, nil); trees.Digest(trees.Of(resumed)) != trees.Digest(trees.Of(whole)) {
			t.Errorf("%s: it ends at %v after %v passes, and not at %v after %v", name, resumed.LogLikelihood, resumed.Passes, whole.LogLikelihood, whole.Passes)
		}
	}
}
