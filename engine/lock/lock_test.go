package lock

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type object = map[string]any

func TestAFileComesBackAsItWasWritten(t *testing.T) {
	path := PathFor(t.TempDir())
	want := &File{Architecture: "amd64", Outputs: object{"x": 0.1 + 0.2}, Stages: map[string]Stage{"train.m": {Digest: "d"}}}
	if err := want.Write(path); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path); !reflect.DeepEqual(got, want) || filepath.Base(path) != "baum.lock" {
		t.Error(path, got, err)
	}
}

func TestWhatIsNoLockFileOfThisVersionIsRefused(t *testing.T) {
	for text, want := range map[string]string{`{"version": 2, "stages": 1}`: "upgrade baum", "<<<<<<< HEAD": "merge conflict", "{}": "not a baum lock file"} {
		if _, err := Parse("baum.lock", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestCompareNamesEachValueBeyondTheTolerance(t *testing.T) {
	before := object{"near": 1000.0, "fit": object{"means": []any{1.0, 2.0}}, "gone": "x", "grown": []any{1.0}}
	after := object{"near": 1000.0001, "fit": object{"means": []any{1.0, 2.1}}, "grown": []any{1.0, 2.0}}
	var names []string
	for _, d := range Compare(before, after, 1e-6) {
		names = append(names, d.Name)
	}
	if want := []string{"fit.means[1]", "gone", "grown"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestChangesShowShortValuesAndNameLongOnes(t *testing.T) {
	record := func(restarts float64, inputs string) Stage {
		return Stage{Inputs: inputs, Arguments: Summarize(object{"em": object{"restarts": restarts}, "means": slices.Repeat([]float64{restarts}, 99), "same": "x"})}
	}
	want := []string{"its files changed", "em.restarts: 1 → 2", "means changed"}
	if got := record(2, "b").Changes(record(1, "a")); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
