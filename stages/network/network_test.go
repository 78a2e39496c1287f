package network_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/catalog"
	"github.com/baum-pipelines/baum/stages/decode"
	"github.com/baum-pipelines/baum/stages/evaluate"
	"github.com/baum-pipelines/baum/stages/network/networktest"
	"github.com/baum-pipelines/baum/stages/score"
	"github.com/baum-pipelines/baum/stages/train"
)

type object = networktest.Object

type bench struct{ *networktest.Bench }

func newBench(t testing.TB) bench {
	return bench{&networktest.Bench{TB: t, Registry: catalog.Blocks(train.Declaration, score.Declaration, decode.Words, decode.Viterbi, evaluate.Declaration)}}
}

func (b bench) train(definition trees.Product, said []networktest.Utterance, em object) (*model.Trained, object) {
	b.Helper()
	trained, results := b.Must("train", "", object{"model": definition, "data": networktest.Set(said), "em": em})
	return trained.(*model.Trained), results
}

func (b bench) errorRate(trained trees.Product, said []networktest.Utterance) float64 {
	b.Helper()
	table, _ := b.Must("decode", "words", object{"model": trained, "data": networktest.Set(said)})
	_, results := b.Must("evaluate", "", object{"data": table})
	return results["word_error_rate"].(float64)
}

// coin is the parameters of a unit with one state, and the symbols 0 and 1.
func coin(exit, heads float64) object {
	return object{"initial": []float64{1}, "transitions": [][]float64{{1}}, "exit": exit, "emissions": [][]float64{{1 - heads, heads}}}
}

func TestTheLikelihoodSumsOverSpellingsPausesAndTimes(t *testing.T) {
	b := newBench(t)
	hmm := b.Model("hmm", object{"states": 1, "alphabet": 2})
	exits, heads, pause := map[rune]float64{'a': 0.3, 'b': 0.6, '_': 0.5}, map[rune]float64{'a': 0.9, 'b': 0.2, '_': 0.4}, 0.25
	given := b.Model("network", object{
		"unit": hmm, "filler": hmm, "lexicon": []string{"x a b", "x b", "y a"},
		"initialization": object{
			"units": []any{coin(exits['a'], heads['a']), coin(exits['b'], heads['b'])}, "filler": coin(exits['_'], heads['_']), "pause": pause,
		},
	})
	rows := [][]float64{{1}, {0}, {0}, {1}, {1}, {0}}
	var chanceOf func(units string, rows [][]float64) float64
	chanceOf = func(units string, rows [][]float64) float64 {
		if units == "" || len(rows) == 0 {
			return map[bool]float64{true: 1}[units == "" && len(rows) == 0]
		}
		unit := rune(units[0])
		return math.Abs(1-rows[0][0]-heads[unit]) * (exits[unit]*chanceOf(units[1:], rows[1:]) + (1-exits[unit])*chanceOf(units, rows[1:]))
	}
	want, pauses := 0.0, map[string]float64{"_": pause, "": 1 - pause}
	for _, x := range []string{"ab", "b"} {
		for before, p := range pauses {
			for between, q := range pauses {
				for after, r := range pauses {
					want += p * q * r / 2 * chanceOf(before+x+between+"a"+after, rows)
				}
			}
		}
	}
	_, results := b.Must("score", "", object{"model": given, "data": networktest.Set([]networktest.Utterance{{Words: []string{"x", "y"}, Rows: rows}})})
	if got := results["log_likelihood"].(float64); math.Abs(got-math.Log(want)) > 1e-12 {
		t.Errorf("the log-likelihood is %v, want %v", got, math.Log(want))
	}
}

func TestTheGradientIsThatOfTheLikelihood(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(1, 3, 3, 2, 0.7)
	said := speaker.Chat(6, 3)
	ergodic := b.Model("hmm", object{"states": 2, "emission": b.Model("gaussian", object{})})
	trained, _ := b.train(b.Network(1, object{"lexicon": speaker.Lexicon, "unit": ergodic}), said, object{"max_iterations": 2})
	m, _ := trained.Model()
	chunk := (&model.Data{Set: networktest.Set(said)}).Cut(true, false)[0]
	objective := func(statistics []float64) float64 {
		total, err := m.Accumulate(t.Context(), chunk, kernel.Matrix{}, statistics)
		if err != nil {
			t.Fatal(err)
		}
		return total + m.LogPrior()
	}
	vector, err := estimator.Vector(m)
	if err != nil || vector.Len() != m.FreeParameters() {
		t.Fatalf("the vector has %d numbers for %d parameters: %v", vector.Len(), m.FreeParameters(), err)
	}
	statistics, centre := make([]float64, m.StatisticsSize()), vector.Get()
	objective(statistics)
	for i, slope := range vector.Gradient(statistics) {
		const step = 1e-5
		difference := 0.0
		for _, side := range []float64{-1, 1} {
			x := slices.Clone(centre)
			x[i] += side * step
			_ = vector.Set(x)
			difference += side * objective(make([]float64, len(statistics))) / (2 * step)
		}
		if math.Abs(difference-slope) > 0.02 { // The backward pass drops the least posteriors.
			t.Errorf("the slope along parameter %d is %v, but the statistics give %v", i, difference, slope)
		}
	}
}

func TestAFlatStartLearnsPhonesThatSpellUnheardWords(t *testing.T) {
	for seed := range uint64(3) {
		b, speaker := newBench(t), networktest.NewSpeaker(seed, 30, 6, 6, 1.5)
		trained, results := b.train(b.Network(2, object{"lexicon": speaker.Lexicon}), speaker.Chat(120, 20), nil)
		if rate := b.errorRate(trained, speaker.Chat(60, 30)); rate > 0.02 || results["stop"] != "converged" || b.Warnings != nil {
			t.Errorf("seed %d: the error rate is %v, with stop %v and warnings %q", seed, rate, results["stop"], b.Warnings)
		}
	}
}

func TestMixturesAreGrownHoweverFewTheSteps(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(1, 4, 3, 2, 2)
	said := speaker.Chat(60, 4)
	for _, steps := range []int{1, 2, 5, 12} {
		trained, results := b.train(b.Network(8, object{"lexicon": speaker.Lexicon}), said, object{"max_iterations": steps, "tolerance": 0})
		weights := trained.Members[0]["filler"].(object)["emissions"].([]any)[0].(object)["weights"].([]float64)
		if len(weights) != 8 || results["iterations"] != float64(steps) {
			t.Errorf("%d steps took %v, and left %d components", steps, results["iterations"], len(weights))
		}
	}
}

func TestSmallMixturesLearnFromAPartOfMuchData(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(1, 4, 2, 4, 2)
	trained, _ := b.train(b.Network(2, object{"lexicon": speaker.Lexicon}), speaker.Chat(300, 4), nil)
	if rate := b.errorRate(trained, speaker.Chat(50, 4)); rate > 0.02 {
		t.Errorf("the error rate is %v", rate)
	}
}

func TestThreadsAndModelFilesChangeNoBit(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(2, 8, 4, 3, 2)
	said, dir := speaker.Chat(100, 8), t.TempDir()
	lexicon, file := filepath.Join(dir, "lexicon.txt"), filepath.Join(dir, "model")
	if err := os.WriteFile(lexicon, []byte("\ufeff"+strings.Join(speaker.Lexicon, "\r\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	trained, _ := b.train(b.Network(2, object{"lexicon": lexicon}), said, nil)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	again, _ := b.train(b.Network(2, object{"lexicon": speaker.Lexicon}), said, nil)
	if trained.Digest() != again.Digest() {
		t.Error("the models differ")
	}
	if err := errors.Join(disk.Write(file, trained.Write), os.Remove(lexicon)); err != nil {
		t.Fatal(err)
	}
	loaded, err := spec.Read(b.Registry, file)
	if err != nil {
		t.Fatal(err)
	}
	decoded := func(m trees.Product) string {
		table, _ := b.Must("decode", "words", object{"model": m, "data": networktest.Set(said), "grammar": "bigram", "per": "unit"})
		return trees.Digest(table.(*data.Table).Find("end").Integers)
	}
	if decoded(trained) != decoded(loaded) {
		t.Error("the model file decodes differently")
	}
}

func TestAFewBadUtterancesAreSetAside(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(3, 5, 4, 3, 2)
	definition, good, bad := b.Network(1, object{"lexicon": speaker.Lexicon}), speaker.Chat(40, 5), speaker.Chat(3, 5)
	bad[0].Words, bad[1].Rows, bad[2].Words = []string{"w1", "v1"}, bad[1].Rows[:5], nil
	want, _ := b.train(definition, good, nil)
	got, _ := b.train(definition, slices.Concat(good[:7], bad, good[7:]), nil)
	if trees.Digest(got.Members[0]) != trees.Digest(want.Members[0]) {
		t.Error("they changed the parameters")
	}
	if len(b.Warnings) != 1 || !strings.Contains(b.Warnings[0], `3 of 43 sequences`) || !strings.Contains(b.Warnings[0], `utterance 8: the lexicon lacks the word "v1"`) {
		t.Errorf("the warnings are %q", b.Warnings)
	}
	_, _, err := b.Try("train", "", object{"model": definition, "data": networktest.Set(slices.Concat(good[:3], bad[1:]))})
	if err == nil || !strings.Contains(err.Error(), "utterance 4: the sequence is too short") {
		t.Errorf("many give the error %v", err)
	}
}

func TestAnUtteranceWithNoValueIsSetAside(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(3, 5, 4, 3, 2)
	said := speaker.Chat(30, 5)
	for _, row := range said[2].Rows {
		for d := range row {
			row[d] = math.NaN()
		}
	}
	set := networktest.Set(said)
	set.Gaps = true
	b.Must("train", "", object{"model": b.Network(1, object{"lexicon": speaker.Lexicon}), "data": set})
	if len(b.Warnings) != 1 || !strings.Contains(b.Warnings[0], "utterance 3: every value is missing") {
		t.Errorf("the warnings are %q", b.Warnings)
	}
}

func TestANewLexiconsWordsWithUntrainedUnitsAreNamed(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(3, 5, 4, 3, 2)
	said := speaker.Chat(30, 5)
	earlier, _ := b.train(b.Network(1, object{"lexicon": speaker.Lexicon}), said, nil)
	longer := append(slices.Clone(speaker.Lexicon), "azure ZH")
	b.train(b.Network(1, object{"lexicon": longer, "initialization": object{"from": earlier}}), said, object{"max_iterations": 0})
	if len(b.Warnings) != 1 || !strings.Contains(b.Warnings[0], `leaves out 1 of the lexicon's words: "azure"`) {
		t.Errorf("the warnings are %q", b.Warnings)
	}
}

func TestAdaptationKeepsTheWordsThatItDoesNotHear(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(4, 12, 5, 6, 1.5)
	general, _ := b.train(b.Network(1, object{"lexicon": speaker.Lexicon}), speaker.Chat(100, 12), nil)
	shifted := func(said []networktest.Utterance) []networktest.Utterance {
		for _, u := range said {
			for _, row := range u.Rows {
				row[0] += 5
			}
		}
		return said
	}
	adapted, _ := b.train(b.Network(1, object{"initialization": object{"from": general}}), shifted(speaker.Chat(20, 6)), object{"relevance": 5})
	test := shifted(speaker.Chat(60, 12))
	if before, after := b.errorRate(general, test), b.errorRate(adapted, test); after > 0.02 || before <= after {
		t.Errorf("the error rate went from %v to %v", before, after)
	}
}

// genome has genes and spacers with the same shares of their bases. Only a gene's change with the place in the codon.
func genome(seed uint64, genes int) *data.Set {
	random := chance.NewRandom(seed)
	var values []float64
	labels := data.NewText("label", []string{"gene", "spacer"}, 0)
	for range genes {
		for range 40 + random.IntN(80) {
			values, labels.Integers = append(values, float64(random.IntN(3))), append(labels.Integers, 1)
		}
		for i := range 3 * (20 + random.IntN(30)) {
			base := (i + chance.Pick([]float64{0.7, 0.15, 0.15}, random)) % 3
			values, labels.Integers = append(values, float64(base)), append(labels.Integers, 0)
		}
	}
	origin := data.NewOrigin(len(values))
	origin.SetLabel(labels)
	return origin.Adopt(data.Set{Features: data.NumberFeatures("base"), Values: values})
}

func TestALabelSpansSeveralStates(t *testing.T) {
	for _, topology := range []string{"left_to_right", "ergodic"} {
		b := newBench(t)
		definition := b.Model("network", object{"unit": b.Model("hmm", object{"states": 3, "topology": topology, "alphabet": 3})})
		trained, _ := b.Must("train", "", object{"model": definition, "data": genome(1, 25), "labels": "states"})
		table, _ := b.Must("decode", "viterbi", object{"model": trained, "data": genome(2, 25)})
		if _, results := b.Must("evaluate", "", object{"data": table}); results["accuracy"].(float64) < 0.9 {
			t.Errorf("%s units are right on %v of the bases", topology, results["accuracy"])
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	b := newBench(t)
	unit, said := b.Model("hmm", object{"states": 2}), networktest.Set(networktest.NewSpeaker(1, 2, 2, 1, 1).Chat(3, 2))
	for want, arguments := range map[string]object{
		"must be an hmm":                {"unit": b.Model("gaussian", object{})},
		"has min_duration":              {"unit": b.Model("hmm", object{"states": 2, "min_duration": 3})},
		`line 2 has the word "b"`:       {"unit": unit, "lexicon": []string{"a x", "b"}},
		"matches no file":               {"unit": unit, "lexicon": "absent.txt"},
		"read the features differently": {"unit": b.Model("hmm", object{"states": 1, "emission": b.Model("gaussian", object{})}), "filler": b.Model("hmm", object{"states": 1, "alphabet": 2})},
	} {
		definition, _, err := b.Try("model", "network", arguments)
		if err == nil {
			_, _, err = b.Try("train", "", object{"model": definition, "data": said})
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

// BenchmarkLargeVocabulary decodes a loop of 5,000 words over 40 phones, on one core. A row stands for 10 ms.
func BenchmarkLargeVocabulary(t *testing.B) {
	for _, c := range []struct {
		features, components int
		deviation            float64
	}{{39, 8, 0.5}, {13, 1, 0.6}, {3, 1, 0.9}} {
		t.Run(fmt.Sprintf("%d features, %d components", c.features, c.components), func(t *testing.B) {
			b, speaker := newBench(t), networktest.NewSpeaker(1, 5000, 40, c.features, c.deviation)
			trained, _ := b.train(b.Network(c.components, object{"lexicon": speaker.Lexicon}), speaker.Chat(1500, 5000), nil)
			test := speaker.Chat(200, 5000)
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			t.ReportAllocs()
			rate := 0.0
			for t.Loop() {
				rate = b.errorRate(trained, test)
			}
			t.ReportMetric(0.01*float64(t.N*networktest.Set(test).Rows())/t.Elapsed().Seconds(), "x-real-time")
			t.ReportMetric(100*rate, "%-word-errors")
		})
	}
}
