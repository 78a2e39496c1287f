package spelling

import (
	"strings"
	"testing"
)

func TestStandIns(t *testing.T) {
	for word, want := range map[string]string{
		"Über":    "über Über ÜBER <other:A:über> <other:A:ber> <other:A:er> <other:A:r> <other:A>",
		"B52":     "b52 B52 B52 <other:A0:b00> <other:A0:00> <other:A0:0> <other:A0>",
		"UN":      "un Un UN <other:AA:un> <other:AA:n> <other:AA>",
		"a@b.org": "a@b.org A@b.org A@B.ORG <other:@:b.org> <other:@:.org> <other:@:org> <other:@:rg> <other:@:g> <other:@>",
		"":        "   <other:.>",
	} {
		if got := strings.Join(StandIns(word), " "); got != want {
			t.Errorf("%q has the stand-ins %s, want %s", word, got, want)
		}
	}
}
