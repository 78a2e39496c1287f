package describe_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/model"
)

func TestNumbersAreLabelledByWhatTheirListsRunAlong(t *testing.T) {
	trained := model.Trained{Definition: &model.Definition{}, Features: data.NumberFeatures("a", "b")}
	var got []string
	for _, l := range describe.Numbers(&trained, map[string]any{
		"level": map[string]any{"age": 4.0, "intercept": 3.0}, "mean": []float64{1, 2}, "gap": nil, "_hidden": 9.0,
	}) {
		got = append(got, fmt.Sprint(l.Path, " ", l.Labels, " ", l.Value))
	}
	want := []string{
		"mean[0] [{feature a}] 1", "mean[1] [{feature b}] 2", "gap [] NaN",
		`level["intercept"] [{term intercept}] 3`, `level["age"] [{term age}] 4`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
