package trees

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

type object = map[string]any

type settings struct {
	Name   string      `baum:"name,required"`
	Shape  string      `baum:"shape" default:"full" choices:"full diagonal"`
	States int         `baum:"states" default:"2" range:"1 10"`
	Means  [][]float64 `baum:"means"`
}

func TestBindFillsInDefaultsAndUndoesOf(t *testing.T) {
	var got, again settings
	if err := Bind(object{"name": 7.0, "means": []any{[]float64{1, 2}}}, &got); err != nil {
		t.Fatal(err)
	}
	if err := Bind(Of(got), &again); err != nil {
		t.Fatal(err)
	}
	if want := (settings{"7", "full", 2, [][]float64{{1, 2}}}); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(again, want) {
		t.Errorf("got %v and then %v, want %v", got, again, want)
	}
}

func TestBindNamesEveryMistake(t *testing.T) {
	err := Bind(object{"shape": "ful", "states": 11.0, "means": []any{[]any{1.0, "x"}}, "mean": 1.0}, new(settings))
	for _, want := range []string{
		"name is required", `shape cannot be "ful". Did you mean "full"?`, "states must be at most 10, not 11",
		`means[0][1] must be a number, not "x"`, `mean is not expected here. Did you mean "means"?`,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in %v", want, err)
		}
	}
}

func TestWhatIsUnknownIsNoMistakeYet(t *testing.T) {
	tree := object{"name": Unknown{}, "states": Unknown{}}
	if err := Bind(tree, new(settings)); err != nil || Known(tree) {
		t.Error(err)
	}
}

func TestADigestFollowsEveryBitButNotAListsForm(t *testing.T) {
	if Digest([]any{1.0, 2.0}) != Digest([]float64{1, 2}) {
		t.Error("the two forms of a list differ")
	}
	if Digest(1.0) == Digest(math.Nextafter(1, 2)) || Digest("a", "b") == Digest("ab") {
		t.Error("different trees share a digest")
	}
	large := make([]byte, 1<<24+1) // two blocks
	before := DigestOf(large)
	large[len(large)-1] = 1
	if DigestOf(large) == before {
		t.Error("the last block is not hashed")
	}
}

func TestPlainSpellsOutWhatJSONLacks(t *testing.T) {
	got := Plain(Of(object{"a": []float64{1, math.Inf(-1)}, "b": math.NaN()}))
	if want := (object{"a": []any{1.0, "-inf"}, "b": nil}); !reflect.DeepEqual(got, want) {
		t.Error(got)
	}
}
