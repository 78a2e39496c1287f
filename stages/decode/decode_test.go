package decode

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/catalog"
	"github.com/baum-pipelines/baum/stages/network/networktest"
	"github.com/baum-pipelines/baum/stages/train"
)

type object = networktest.Object

func newBench(t *testing.T) *networktest.Bench {
	return &networktest.Bench{TB: t, Registry: catalog.Blocks(train.Declaration, Words, Align, Viterbi, Posterior, Filter)}
}

func texts(table trees.Product, name string) (all []string) {
	c := table.(*data.Table).Find(name)
	for line := range c.Len() {
		all = append(all, c.Text(line))
	}
	return all
}

func expect(t *testing.T, table trees.Product, name string, want ...string) {
	t.Helper()
	if got := texts(table, name); !slices.Equal(got, want) {
		t.Errorf("%s is %q, want %q", name, got, want)
	}
}

// tones is a network whose units low and high are the numbers 1 and 2, and whose filler is 0.
func tones(b *networktest.Bench, more object) trees.Product {
	tone := func(mean float64) object {
		return object{"initial": []float64{1}, "transitions": [][]float64{{1}}, "exit": 0.3, "emissions": []any{object{"mean": []float64{mean}, "covariance": 0.01}}}
	}
	hmm := b.Model("hmm", object{"states": 1, "emission": b.Model("gaussian", object{"covariance": "spherical"})})
	return b.Model("network", object{
		"unit": hmm, "filler": hmm, "lexicon": []string{"rise low high", "rize low high", "fall high low"}, "pairs": more["pairs"],
		"initialization": object{"units": []any{tone(2), tone(1)}, "filler": tone(0), "pause": 0.5},
	})
}

func played(words string, tones ...float64) networktest.Utterance {
	return networktest.Utterance{Words: strings.Fields(words), Rows: slices.Collect(slices.Chunk(tones, 1))}
}

func setOf(utterances ...networktest.Utterance) *data.Set { return networktest.Set(utterances) }

func TestAlignmentGivesWordsUnitsAndSeconds(t *testing.T) {
	b, set := newBench(t), setOf(played("fall rize", 0, 0, 2, 2, 2, 1, 0, 1, 1, 2), played("", 0, 0), played("rise", 1, 2, 0))
	set.Rate = 4
	words, _ := b.Must("decode", "align", object{"model": tones(b, nil), "data": set})
	expect(t, words, "word", "fall", "rize", "rise")
	expect(t, words, "start", "3", "8", "1")
	expect(t, words, "end", "6", "10", "2")
	expect(t, words, "start_seconds", "0.5", "1.75", "0")
	expect(t, words, "end_seconds", "1.5", "2.5", "0.5")
	units, _ := b.Must("decode", "align", object{"model": tones(b, nil), "data": set, "per": "unit"})
	expect(t, units, "word", "fall", "fall", "rize", "rize", "rise", "rise")
	expect(t, units, "unit", "high", "low", "low", "high", "low", "high")
	expect(t, units, "end", "5", "6", "9", "10", "1", "2")

	_, _, err := b.Try("decode", "align", object{"model": tones(b, nil), "data": setOf(played("rise fall", 1, 2, 1))})
	if !strings.Contains(fmt.Sprint(err), "utterance 1: the sequence is too short") {
		t.Errorf("the error is %v", err)
	}
}

func TestTheGrammarChoosesAmongWordsThatSoundAlike(t *testing.T) {
	b, set := newBench(t), setOf(played("", 1, 2, 0, 2, 1, 0, 1, 2), played("", 0, 0, 0))
	arpa := filepath.Join(t.TempDir(), "words.arpa")
	text := "\\data\\\nngram 1=3\nngram 2=1\n\\1-grams:\n-0.5 rize\n-0.5 fall\n-1 rise\n\\2-grams:\n-2 fall rize\n\\end\\\n"
	if err := os.WriteFile(arpa, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	network := tones(b, object{"pairs": object{"<s> rise": 9, "rise fall": 9, "fall rize": 9, "rize </s>": 9}})
	for grammar, want := range map[string]string{"loop": "rise fall rise", "bigram": "rise fall rize", arpa: "rize fall rise"} {
		table, _ := b.Must("decode", "words", object{"model": network, "data": set, "grammar": grammar})
		expect(t, table, "prediction", want, "")
	}
	table, _ := b.Must("decode", "words", object{"model": network, "data": set, "insertion_penalty": 1000, "per": "word"})
	expect(t, table, "word")
}

func TestAUnitIsAStateToTheOtherDecoders(t *testing.T) {
	b, set := newBench(t), setOf(played("rise", 0, 2, 2, 1))
	segments, _ := b.Must("decode", "viterbi", object{"model": tones(b, nil), "data": set, "per": "segment"})
	expect(t, segments, "state", "<filler>", "high", "low")
	expect(t, segments, "end", "1", "3", "4")
	for _, name := range []string{"posterior", "filter"} {
		table, _ := b.Must("decode", name, object{"model": tones(b, nil), "data": set})
		expect(t, table, "state", "<filler>", "high", "high", "low")
		if p := table.(*data.Table).Find("p_high").Numbers[2]; math.Abs(p-1) > 1e-9 {
			t.Errorf("%s gives high %v", name, p)
		}
	}
}

func TestTrainedWordsStartWhereTheyWereSaid(t *testing.T) {
	b, speaker := newBench(t), networktest.NewSpeaker(1, 10, 5, 8, 1.5)
	trained, _ := b.Must("train", "", object{"model": b.Network(1, object{"lexicon": speaker.Lexicon}), "data": networktest.Set(speaker.Chat(100, 10))})
	said := speaker.Chat(40, 10)
	table, _ := b.Must("decode", "align", object{"model": trained, "data": networktest.Set(said)})
	starts, line, exact := table.(*data.Table).Find("start").Integers, 0, 0
	for _, u := range said {
		for _, start := range u.Starts {
			if starts[line] == int64(start+1) {
				exact++
			}
			line++
		}
	}
	if line != len(starts) || exact < line*9/10 {
		t.Errorf("%d of %d words start on their row, in %d lines", exact, line, len(starts))
	}
}
