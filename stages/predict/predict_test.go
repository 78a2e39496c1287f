package predict_test

import (
	"math"
	"path/filepath"
	"sync"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/predict"
)

type object = map[string]any

// train returns a loaded model, its raw data, and what a pipeline decides on that.
func train(t testing.TB, transforms []string, model string, arguments object) (*predict.Classifier, *data.Set, *data.Table) {
	source := object{"path": "../../pipelines/japanese-vowels/train.parquet", "features": []string{"c*"}, "label": "speaker"}
	if model == "hmm" {
		source["sequence"], arguments["emission"] = "utterance", call(t, "model", "gaussian", object{})
	}
	raw, path := call(t, "source", "parquet", source), filepath.Join(t.TempDir(), "model")
	set := raw
	for _, name := range transforms {
		set = call(t, "transform", name, object{"data": set})
	}
	trained := call(t, "train", "", object{"model": call(t, "model", model, arguments), "data": set, "em": object{"max_iterations": 3, "restarts": 1}})
	call(t, "export", "model", object{"model": trained, "path": path})
	classifier, err := predict.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return classifier, raw.(*data.Set), call(t, "decision", "map", object{"model": trained, "data": raw}).(*data.Table)
}

func TestTheAPIGivesThePipelinesBitsOnManyGoroutines(t *testing.T) {
	for model, c := range map[string]struct {
		transforms []string
		arguments  object
	}{
		"gmm":      {[]string{"standardize", "pca"}, object{"components": 2}},
		"logistic": {nil, object{}},
		"hmm":      {[]string{"deltas"}, object{"states": 2}},
	} {
		classifier, raw, want := train(t, c.transforms, model, c.arguments)
		var group sync.WaitGroup
		for first := range 4 {
			group.Go(func() {
				posteriors, width := make([]float64, len(classifier.Classes())), len(classifier.Features())
				for unit := first; unit < raw.Units(); unit += 16 {
					from, to := raw.Unit(unit)
					class, err := classifier.Classify(raw.Values[from*width:to*width], posteriors)
					if err != nil || class != want.Find("prediction").Text(unit) || posteriors[2] != want.Find("p_3").Numbers[unit] {
						t.Errorf("%s, unit %d: %q, %v, %v", model, unit, class, posteriors, err)
						return
					}
				}
			})
		}
		group.Wait()
	}
}

func TestOneRowAllocatesNothing(t *testing.T) {
	classifier, raw, _ := train(t, []string{"standardize", "pca"}, "gmm", object{"components": 2})
	posteriors := make([]float64, 9)
	if count := testing.AllocsPerRun(100, func() { _, _ = classifier.Classify(raw.Row(0), posteriors) }); count > 0 {
		t.Error("a call allocates", count, "times")
	}
	for _, row := range [][]float64{nil, {1, 2}, append(make([]float64, 11), math.Inf(1))} {
		if _, err := classifier.Classify(row, nil); err == nil {
			t.Error("there is no error for", row)
		}
	}
}

func BenchmarkClassify(b *testing.B) {
	classifier, raw, _ := train(b, nil, "gmm", object{"components": 2, "covariance": "diagonal"})
	for b.Loop() {
		_, _ = classifier.Classify(raw.Row(0), nil)
	}
}
