package stages_test

import (
	"math"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
)

func TestGivenWidthsAloneStillLetMembersPart(t *testing.T) {
	rows, widths := blobs(chance.NewRandom(2), 400, 1, 1, 1), []any{object{"covariance": matrix{{1}}}, object{"covariance": matrix{{1}}}}
	frame := define(t, "gaussian", object{})
	for name, m := range map[string]any{
		"emissions":  define(t, "hmm", object{"states": 2, "emission": frame, "initialization": object{"emissions": widths}}),
		"components": define(t, "mixture", object{"components": 2, "component": frame, "initialization": object{"components": widths}}),
	} {
		members := run(t, "train", "", object{"model": m, "data": rows.set(), "labels": "ignore"}).results["parameters"].(object)[name].([]any)
		if slices.Equal(members[0].(object)["mean"].(vector), members[1].(object)["mean"].(vector)) {
			t.Error("the", name, "are the same")
		}
	}
}

func TestLogisticPosteriorsOfRowsIgnoreSequences(t *testing.T) {
	tb := table{rows: blobs(chance.NewRandom(1), 100, 1, 2, 1).rows, labels: append(make([]int, 90), slices.Repeat([]int{1}, 10)...), lengths: []int{90, 10}}
	trained := run(t, "train", "", object{"model": define(t, "logistic", object{}), "data": tb.set()})
	decided := run(t, "decision", "map", object{"model": trained.product, "data": tb.set(), "per": "row"})
	near(t, "the log loss", run(t, "evaluate", "", object{"data": decided.product}).number("log_loss"), -trained.number("log_likelihood")/100, 1e-12)
}

func TestAUCRanksPosteriorsThatRoundToOne(t *testing.T) {
	trained := run(t, "train", "", object{"model": define(t, "gaussian", object{"covariance": "tied"}), "data": table{rows: matrix{{-1.1}, {0}, {1.1}, {0.1}, {1.2}, {2.3}}, labels: []int{0, 0, 0, 1, 1, 1}}.set()})
	decided := run(t, "decision", "map", object{"model": trained.product, "data": table{rows: matrix{{2000}, {3000}}, labels: []int{0, 1}}.set()})
	near(t, "the AUC", run(t, "evaluate", "", object{"data": decided.product}).number("auc"), 1, 0)
}

func TestAdjustedRand(t *testing.T) {
	// scikit-learn gives 8/33 for these two partitions.
	tb := table{rows: matrix{{0}, {0}, {5}, {5}, {9}, {9}}, labels: []int{0, 0, 0, 1, 1, 1}}
	given := define(t, "gmm", object{"components": 3, "covariance": "spherical", "initialization": object{"weights": vector{0.3, 0.3, 0.4}, "means": matrix{{0}, {5}, {9}}, "covariances": vector{1, 1, 1}}})
	index := func() float64 {
		return run(t, "evaluate", "", object{"data": run(t, "decode", "viterbi", object{"model": given, "data": tb.set()}).product}).number("adjusted_rand")
	}
	near(t, "the index", index(), 8.0/33, 1e-12)
	tb.weights = slices.Repeat(vector{1e6}, 6)
	many := index()
	tb.weights = slices.Repeat(vector{0.01}, 6)
	near(t, "the index of fractions", index(), many, 1e-5)
}

func TestAThresholdKeepsToItsFalseAlarmRate(t *testing.T) {
	r := chance.NewRandom(4)
	rows := blobs(r, 1000, 1, 2, 2)
	all := object{"model": define(t, "gaussian", object{}), "data": rows.set()}
	classes := run(t, "train", "", all).product
	all["labels"] = "ignore"
	background := run(t, "train", "", all).product
	arguments := object{"model": background, "data": rows.set(), "calibration": rows.set(), "false_alarm_rate": 0.05}
	novel := 0.0
	for _, verdict := range run(t, "decision", "threshold", arguments).column("prediction").Integers {
		novel += float64(1 - verdict)
	}
	near(t, "the rows called novel", novel, 50, 0)
	arguments["model"], arguments["background"] = classes, background
	measures := run(t, "evaluate", "", object{"data": run(t, "decision", "threshold", arguments).product})
	near(t, "the false claims accepted", as[map[string]map[string]float64](t, measures.results["confusion"])["reject"]["accept"], 50, 0)
}

func TestSplitsAreStratifiedAndKeepOrder(t *testing.T) {
	tb := blobs(chance.NewRandom(0), 90, 5, 1, 3)
	test := run(t, "split", "holdout", object{"data": tb.set(), "fraction": 0.2}).side("test")
	counts := make(vector, 3)
	for sequence := range test.Sequences() {
		first, end := test.Sequence(sequence)
		counts[test.Label(first)]++
		near(t, "a sequence's length", float64(end-first), float64(tb.lengths[tb.set().SequenceOf(test.Record(first))]), 0)
	}
	allNear(t, "the classes' sequences", counts, vector{6, 6, 6}, 0)
	for _, shuffle := range []bool{true, false} {
		tested := map[int]bool{}
		for _, fold := range run(t, "split", "kfold", object{"data": tb.set(), "folds": 4, "shuffle": shuffle}).results["folds"].([]any) {
			train, test := outcome{results: fold.(object)}.side("train"), outcome{results: fold.(object)}.side("test")
			for _, row := range test.Index {
				if tested[int(row)] || slices.Contains(train.Index, row) || !shuffle && row < slices.Max(train.Index) {
					t.Fatalf("row %d is tested twice, or leaks", row)
				}
				tested[int(row)] = true
			}
		}
		if shuffle && len(tested) != len(tb.rows) {
			t.Error("some rows are never tested")
		}
	}
}

func TestPCAWhitens(t *testing.T) {
	whitened := run(t, "transform", "pca", object{"data": blobs(chance.NewRandom(0), 500, 1, 3, 3).set(), "whiten": true, "components": 2}).product.(*data.Set)
	fitted := run(t, "train", "", object{"model": define(t, "gaussian", object{}), "data": whitened, "labels": "ignore"}).results["parameters"]
	allNear(t, "the moments", fitted, object{"mean": vector{0, 0}, "covariance": matrix{{1, 0}, {0, 1}}}, 1e-10)
}

func TestLargeCountsKeepTheirDigits(t *testing.T) {
	given := define(t, "poisson", object{"initialization": object{"rate": vector{1e12}}})
	score := run(t, "score", "", object{"model": given, "data": table{rows: matrix{{1e12 + 2e6}}}.set()}).number("log_likelihood")
	near(t, "the score, beside the normal limit,", score, -2-math.Log(2*math.Pi*1e12)/2, 1e-7)
}
