package lexicon

import (
	"slices"
	"testing"
)

func TestSpellingsGatherUnderTheirWord(t *testing.T) {
	l, err := Parse([]string{";;; a comment", "the\tDH AH\r", "", "a AH", "the(2)  DH IY", "the DH AH", "f(1) EH F"})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"the DH AH", "the DH IY", "a AH", "f(1) EH F"}; !slices.Equal(l.Lines(), want) {
		t.Errorf("the lines are %q, want %q", l.Lines(), want)
	}
	part := l.Over([]string{"IY", "DH", "ZH"})
	if !slices.Equal(part.Lines(), []string{"the DH IY"}) || part.Number("a") != -1 || !slices.Equal(part.Spellings[0][0], []int{1, 0}) {
		t.Errorf("three units spell %q as %v", part.Lines(), part.Spellings)
	}
}
