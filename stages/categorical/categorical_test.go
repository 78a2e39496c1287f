package categorical_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/categorical"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wordSet(words []string) *data.Set {
	var dictionary data.Dictionary
	s := data.Set{Tagged: true}
	for _, word := range words {
		s.Values = append(s.Values, float64(dictionary.Code(word)))
	}
	s.Features = []data.Feature{{Name: "word", Symbols: dictionary.Symbols}}
	return data.NewOrigin(len(words)).Adopt(s)
}

// A fit is a bank with a member for each text, after one M-step on their counts.
type fit struct {
	model.Bank
	feature data.Feature
	counts  []float64 // by symbol, then member
	size    int
}

func train(t *testing.T, a categorical.Arguments, texts ...string) fit {
	t.Helper()
	s := wordSet(strings.Fields(strings.Join(texts, " ")))
	features := must(a.Measure(s))
	space := must(survey.Measure(t.Context(), must(s.Conform(t.Context(), features))))
	f := fit{Bank: must(a.NewBank(model.Shape{Space: space, Size: len(texts)})), feature: features[0], size: len(texts)}
	f.counts = make([]float64, f.StatisticsSize())
	code := f.feature.Coder()
	for k, text := range texts {
		for word := range strings.FieldsSeq(text) {
			f.counts[code(word)*f.size+k]++
		}
	}
	if err := f.Maximize(t.Context(), f.counts, new(model.Update)); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fit) row(k int) []float64 { return f.Parameters(k)["probabilities"].([]float64) }

// likeliest returns the member that scores a word highest, and that score.
func (f fit) likeliest(t *testing.T, word string) (int, float64) {
	t.Helper()
	d := &model.Data{Set: must(wordSet([]string{word}).Conform(t.Context(), []data.Feature{f.feature}))}
	tile, scores := tiling.NewTile(1, 0), kernel.NewMatrix(f.size, kernel.Lanes)
	tile.Load(d, []int{0})
	f.NewWorker().Score(tile, scores)
	best := 0
	for k := range f.size {
		if scores.At(k, 0) > scores.At(best, 0) {
			best = k
		}
	}
	return best, scores.At(best, 0)
}

func (f fit) objective() float64 {
	total := f.LogPrior()
	for k := range f.size {
		for symbol, p := range f.row(k) {
			total += f.counts[symbol*f.size+k] * math.Log(p)
		}
	}
	return total
}

func series(pattern string, count int) (text string) {
	for i := range count {
		text += fmt.Sprintf(pattern, string(rune('a'+i%26))+string(rune('a'+i/26))) + " "
	}
	return text
}

var tagged = []string{
	strings.Repeat("the ", 300) + series("%sing", 30) + series("%sed", 20),
	strings.Repeat("the of ", 20) + series("%stion", 40) + series("%sing", 3),
	series("K%s", 12) + "Paris Paris Paris Paris",
	"oh oh oh oh",
}

func TestNewSymbolsGoWhereRareOnesDo(t *testing.T) {
	f := train(t, categorical.Arguments{Smoothing: 0.01, Spelling: new(false)}, strings.Repeat("a b ", 2000)+series("%s", 600), "c c c c c c")
	if k, _ := f.likeliest(t, "unheard"); k != 0 {
		t.Error("a new symbol goes to the rare member, which has never met one")
	}
	// Good and Turing's estimate is 600 in 4,600, of which the new symbols get nearly half.
	if got := f.row(0)[len(f.row(0))-1]; math.Abs(got-600.0/4600*600/1240) > 1e-5 {
		t.Errorf("new symbols have the probability %v", got)
	}
	if got := f.FreeParameters(); got != 2*(603-1) {
		t.Errorf("there are %d free parameters", got)
	}
}

func TestSpellingJudgesNewWords(t *testing.T) {
	f := train(t, categorical.Arguments{Smoothing: 0.01}, tagged...)
	for word, want := range map[string]int{"zooming": 0, "zoomed": 0, "zonation": 1, "Zurich": 2, "PARIS": 2, "Oh": 3} {
		if k, _ := f.likeliest(t, word); k != want {
			t.Errorf("%s goes to member %d, want %d", word, k, want)
		}
	}
}

func TestTheMStepIsExactAndTheGradientTrue(t *testing.T) {
	for name, f := range map[string]fit{
		"spelling":     train(t, categorical.Arguments{Smoothing: 0.01}, tagged...),
		"no spelling":  train(t, categorical.Arguments{Smoothing: 0.5, Spelling: new(false)}, tagged...),
		"nothing rare": train(t, categorical.Arguments{Smoothing: 0.5}, "a a b b", "b c c"),
		"vast":         train(t, categorical.Arguments{Smoothing: 1e-6, Alphabet: 4e6}, "7 7 3999999", "0 7"),
	} {
		v := must(estimator.Vector(f.Bank))
		if v.Len() != f.FreeParameters() || math.Abs(kernel.Sum(f.row(0))-1) > 1e-12 {
			t.Errorf("%s: %d numbers for %d parameters, which sum to %v", name, v.Len(), f.FreeParameters(), kernel.Sum(f.row(0)))
		}
		if slopes := v.Gradient(f.counts); max(slices.Max(slopes), -slices.Min(slopes)) > 1e-9 {
			t.Errorf("%s: the M-step leaves a slope", name)
		}
		x, random := v.Get(), chance.NewRandom(1)
		along := make([]float64, len(x))
		for i := range x {
			x[i] += random.NormFloat64()
			along[i] = random.NormFloat64()
		}
		at := func(step float64) float64 {
			if err := v.Set(floats.AddScaledTo(make([]float64, len(x)), x, step, along)); err != nil {
				t.Fatal(err)
			}
			return f.objective()
		}
		want := (at(1e-5) - at(-1e-5)) / 2e-5
		at(0)
		if got := floats.Dot(v.Gradient(f.counts), along); math.Abs(got-want) > 1e-5*max(1, math.Abs(want)) {
			t.Errorf("%s: the slope is %v, want %v", name, got, want)
		}
	}
}

func TestAVastAlphabetListsOnlyWhatOccurs(t *testing.T) {
	f := train(t, categorical.Arguments{Smoothing: 0.01, Alphabet: 4e6}, "7 7 3999999")
	for word, count := range map[string]float64{"7": 2, "3999999": 1, "12": 0} {
		if _, got := f.likeliest(t, word); math.Abs(got-math.Log((count+0.01)/(3+4e4))) > 1e-12 {
			t.Errorf("%s scores %v", word, got)
		}
	}
	if len(f.row(0)) != 3 {
		t.Errorf("there are %d probabilities", len(f.row(0)))
	}
	if _, err := (&categorical.Arguments{Alphabet: 4e6}).Measure(wordSet([]string{"4000000"})); err == nil {
		t.Error("a symbol outside the alphabet passes")
	}
}
