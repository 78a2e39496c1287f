package split

import (
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
)

const rows = 120

// numbered has rows that hold their numbers, in sequences of 3. A quarter has label 1, and each speaker has 12 rows.
func numbered() *data.Set {
	whole := data.Type{Kind: data.Integer}
	label, speaker := data.NewColumn("label", whole, rows), data.NewColumn("speaker", whole, rows)
	s := data.Set{Features: data.NumberFeatures("x"), Starts: []int32{0}}
	for row := range rows {
		s.Values = append(s.Values, float64(row))
		label.Integers[row] = int64(row / 3 % 4 / 3)
		speaker.Integers[row] = int64(row / 12)
		if row%3 == 2 {
			s.Starts = append(s.Starts, int32(row+1))
		}
	}
	origin := data.NewOrigin(rows, speaker)
	origin.SetLabel(label)
	return origin.Adopt(s)
}

func rowsOf(side data.Result) (found []int) {
	for row := range side.Set.Rows() {
		found = append(found, int(side.Set.Row(row)[0]))
	}
	return found
}

func fiveFolds(t *testing.T, group string, shuffle bool) []sides {
	t.Helper()
	a := &kfoldArguments{common{Input: data.Input{Data: numbered()}, Group: group, Shuffle: shuffle}, 5}
	result, err := kfold(t.Context(), &plugins.Run{Observer: contract.Unobserved{}}, a)
	if err != nil || len(result.Folds) != 5 {
		t.Fatal(len(result.Folds), err)
	}
	return result.Folds
}

func TestFoldsTestEachRowOnceAndCutNothing(t *testing.T) {
	for group, together := range map[string]int{"": 3, "speaker": 12} {
		var tested []int
		for _, fold := range fiveFolds(t, group, true) {
			train, test, rare := rowsOf(fold.Train), rowsOf(fold.Test), 0
			for i, row := range test {
				rare += fold.Test.Set.Label(i)
				if slices.ContainsFunc(train, func(other int) bool { return other/together == row/together }) {
					t.Fatalf("row %d is tested, and its neighbours train", row)
				}
			}
			if len(test) != rows/5 || len(train)+len(test) != rows || 4*rare != len(test) {
				t.Errorf("a fold has %d and %d rows, and tests %d of the rare label", len(train), len(test), rare)
			}
			tested = append(tested, test...)
		}
		if slices.IsSorted(tested) || len(slices.Compact(slices.Sorted(slices.Values(tested)))) != rows {
			t.Errorf("the tested rows are %v", tested)
		}
	}
}

func TestFoldsInTimeTrainOnlyOnThePast(t *testing.T) {
	for _, fold := range fiveFolds(t, "", false) {
		if train, test := rowsOf(fold.Train), rowsOf(fold.Test); slices.Max(train)+1 != slices.Min(test) || len(train) != slices.Min(test) {
			t.Errorf("%v trains for %v", train, test)
		}
	}
}
