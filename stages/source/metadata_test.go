package source_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages"
)

func TestMetadataIsMatchedByFile(t *testing.T) {
	dir := t.TempDir()
	for _, speaker := range []string{"ann", "bob"} {
		if err := os.Mkdir(filepath.Join(dir, speaker), 0o700); err != nil {
			t.Fatal(err)
		}
		save(t, dir, speaker+"/1.wav", wav(1, 1, 8, 8000, []uint8{192}))
	}
	const both = "file=ann/1.wav|bob/1.wav words=yes|no no position=1|1 sample=0.5|0.5"
	for text, want := range map[string]string{
		"file,words\nbob/1.wav,no no\nann/1.wav,yes\nother.wav,x\n": both,
		"file,words\n./corpus/bob/1.wav,no no\nann\\1,yes\n":        both,
		"file,words\nann/1.wav,yes\n":                               "file=ann/1.wav|bob/1.wav words=yes| position=1|1 sample=0.5|0.5 warning: about.csv has no line for 1 of 2, whose cells are left empty: \"bob/1.wav\"",
		"file,words\nann/1.wav,yes\nann/1.wav,no\n":                 `error: several lines for the file "ann/1.wav"`,
		"file,words\n2.wav,yes\n":                                   "error: matches none of the data",
		"name,words\nann/1.wav,yes\n":                               "error: needs a column that the data has too",
	} {
		check(t, read(t, "wav", dir, object{"metadata": save(t, dir, "about.csv", text)}), want)
	}
}

func TestTranscriptsAndLabelsFromMetadata(t *testing.T) {
	load := func(about string) *data.Set {
		dir := t.TempDir()
		save(t, dir, "rows.csv", "take,x\n1,0.5\n2,0.7\n1,0.6\n")
		set, _, err := stages.All().Call(t.Context(), contract.Unobserved{}, "source", "csv", object{
			"path": dir, "metadata": save(t, dir, "about.csv", about), "features": []string{"*"},
			"sequence": "take", "transcript": "words", "label": "who",
		})
		if err != nil {
			t.Fatal(err)
		}
		return set.(*data.Set)
	}
	s := load("take,who,words\n2,ann,two  one\n1,bob,one\n")
	if !slices.Equal(s.Transcript(0), []string{"one"}) || !slices.Equal(s.Transcript(1), []string{"two", "one"}) {
		t.Errorf("the transcripts are %q and %q", s.Transcript(0), s.Transcript(1))
	}
	if got := s.Origin.Classes[s.Label(0)]; got != "bob" {
		t.Errorf("the first label is %s", got)
	}
	if s.Digest() == load("take,who,words\n2,ann,two two\n1,bob,one\n").Digest() {
		t.Error("another transcript gives the same digest")
	}
}

func TestASequenceHasOneTranscript(t *testing.T) {
	path := save(t, t.TempDir(), "rows.csv", "take,x,words\n1,0.5,a b\n1,0.7,a\n")
	check(t, read(t, "csv", path, object{"features": []string{"*"}, "sequence": "take", "transcript": "words"}), "error: rows.csv, line 3: the transcript changes")
}
