package blame

import (
	"errors"
	"fmt"
	"testing"
)

func TestUnderMovesOnlyTheErrorsOfArguments(t *testing.T) {
	err := Under("start", errors.Join(Invalid("means", "is short"), errors.Join(Invalid("[1]", "is 0"), errors.New("it failed"))))
	if want := "start.means is short\nstart[1] is 0\nit failed"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestAnErrorWithWordsOfItsOwnStaysWhole(t *testing.T) {
	err := fmt.Errorf("the bucket said %w (%w)", errors.New("slow down"), errors.New("Unknown"))
	if parts := Each(err); len(parts) != 1 || parts[0].Error() != err.Error() {
		t.Error(parts)
	}
}

func TestSuggestNamesTheNearestChoiceOrAll(t *testing.T) {
	for given, want := range map[string]string{
		"diagnal": ` Did you mean "diagonal"?`,
		"diag":    ` Did you mean "diagonal"?`,
		"FULL":    ` Did you mean "full"?`,
		"banded":  ` The choices are "full", "diagonal".`,
	} {
		if got := Suggest(given, []string{"full", "diagonal"}); got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}
