package predict_test

import (
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/stages/predict"
)

func TestAStreamRefusesDatesThatStepBack(t *testing.T) {
	m, _ := recipe{model: "hmm"}.train(t)
	for _, c := range []struct {
		first, second string
		refused       bool
	}{
		{"2027-01-02", "2027-01-01", true},
		{"2027-01-01", "2027-01-02", false},
		{"2027-01-01 10:00:00.5", "2027-01-01 10:00:00.25", true},
		{"2027-10-31T02:59:00+02:00", "2027-10-31T02:00:00+01:00", false},
		{"2027-01-01", "", false},
		{"02/01/2027", "01/02/2027", false},
	} {
		stream := must(m.NewStream(predict.Request{}))
		push := func(when string) (predict.Table, error) {
			return stream.Push(t.Context(), predict.Numbers("x", 0), predict.Numbers("y", 0), predict.Texts("number", when))
		}
		must(push(c.first))
		if _, err := push(c.second); (err != nil) != c.refused {
			t.Errorf("%q after %q gives %v", c.second, c.first, err)
		}
	}
}

func TestAStreamWarnsOnceOfAnImpossibleRow(t *testing.T) {
	counts := object{"states": 2, "emission": call(t, "model", "poisson", object{})}
	m, _ := recipe{source: object{"features": []string{"number"}, "order": ""}, model: "hmm", arguments: counts}.train(t)
	for _, task := range []predict.Task{predict.Filter, predict.Score} {
		var warnings []string
		stream := must(m.NewStream(predict.Request{Task: task, Warn: func(message string) { warnings = append(warnings, message) }}))
		must(stream.Push(t.Context(), predict.Numbers("number", 300, -1, 300, -1)))
		if len(warnings) != 1 || !strings.Contains(warnings[0], "row 2 is impossible") {
			t.Errorf("%s warns of %q", task, warnings)
		}
	}
}

func TestAStrictRequestNamesAnImpossibleRow(t *testing.T) {
	counts := object{"states": 2, "emission": call(t, "model", "poisson", object{})}
	m, _ := recipe{source: object{"features": []string{"number"}, "order": ""}, model: "hmm", arguments: counts}.train(t)
	for _, task := range []predict.Task{predict.Score, predict.Viterbi, predict.Posterior, predict.Filter, predict.Forecast} {
		request := predict.Request{Task: task, Strict: true, Sequence: new("")}
		must(m.Predict(t.Context(), request, predict.Numbers("number", 300, 300)))
		_, err := m.Predict(t.Context(), request, predict.Numbers("number", 300, -1, 300))
		if err == nil || !strings.Contains(err.Error(), "row 2 is impossible") {
			t.Errorf("%s gives %v", task, err)
		}
	}
}
