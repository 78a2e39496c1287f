package source_test

import (
	"strings"
	"testing"
)

// conllu pads each line of words to ten fields.
func conllu(lines ...string) (text string) {
	for _, line := range lines {
		if fields := strings.Fields(line); len(fields) > 0 && line[0] != '#' {
			line = strings.Join(fields, "\t") + strings.Repeat("\t_", 10-len(fields))
		}
		text += line + "\r\n"
	}
	return text
}

var conlluCases = map[string]string{
	"\ufeff" + conllu("# sent_id = a", "1-2 du", "1 de de ADP", "2 le le DET", "2.1 x", "", "", "1 _ _ SYM", "2 NA"): "file=a|a|a|a sentence=1|1|2|2 sent_id=a|a|| " +
		"id=1|2|1|2 lemma=de|le|| upos=ADP|DET|SYM| xpos=||| feats=||| head=||| deprel=||| deps=||| misc=||| word=de|le|_|NA",
	conllu("1 a", "1 b"): `error: a: line 2 has the id "1", where 2 is due`,
	"1 a b\n":            "error: a: line 1 has 1 fields between tabs",
	"# nothing\n":        "error: a has no rows",
}

func TestCoNLLU(t *testing.T) {
	for contents, want := range conlluCases {
		check(t, read(t, "conllu", save(t, t.TempDir(), "a", contents), nil), want)
	}
	dir := t.TempDir()
	save(t, dir, "a.conllu", conllu("1 one"))
	save(t, dir, "b.conllu.gz", packed(conllu("1 two")))
	if got := read(t, "conllu", dir, nil); !strings.Contains(got, " sentence=1|2 ") {
		t.Errorf("the sentences of two files are not apart: %s", got)
	}
}

func FuzzCoNLLU(f *testing.F) { fuzz(f, "conllu", conlluCases) }
