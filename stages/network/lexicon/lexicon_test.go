package lexicon

import (
	"slices"
	"strings"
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

func TestOtherProgramsNotesAreNoUnits(t *testing.T) {
	for text, want := range map[string]string{
		"oslo AA Z L OW # place, norwegian|# HH AE SH":            "oslo AA Z L OW|# HH AE SH",
		"a 1 AH|a 0.25 EY|the\t0.99\t0.1\t1.3\t1e-05\tDH AH|I AY": "a AH|a EY|the DH AH|I AY",
		"ONE [ONE] w ah n|END [] sil|[noise] [noise]":             "ONE w ah n|END sil|[noise] [noise]",
		"wave 1 2 3|nod 0.5 1.5|bow 1 down":                       "wave 1 2 3|nod 0.5 1.5|bow 1 down",
	} {
		l, err := Parse(strings.Split(text, "|"))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(l.Lines(), "|"); got != want {
			t.Errorf("%q is read as %q, want %q", text, got, want)
		}
	}
}
