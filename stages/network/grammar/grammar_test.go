package grammar

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/stages/network/lexicon"
)

// logOf follows a sentence, backing off only for what is not listed.
func logOf(g *Grammar, words ...int) (total float64) {
	c := g.Contexts[g.Start]
	backOff := func() {
		total += c.ShorterWeight
		c = g.Contexts[c.Shorter]
	}
	for len(words) > 0 {
		i := slices.IndexFunc(c.Next, func(s Step) bool { return s.Word == words[0] })
		if i < 0 {
			backOff()
			continue
		}
		total += c.Next[i].Weight
		c, words = g.Contexts[c.Next[i].To], words[1:]
	}
	for c.End == impossible {
		backOff()
	}
	return total + c.End
}

// vocabularies are a, b and c; and those among so many that the grammar is not spelt out.
func vocabularies() []*lexicon.Lexicon {
	many := []string{"a", "b", "c"}
	for i := range 30000 {
		many = append(many, fmt.Sprint(i))
	}
	return []*lexicon.Lexicon{lexicon.OfWords(many[:3]), lexicon.OfWords(many)}
}

const trigrams = `A note.
\data\
ngram 1=6
ngram 2 = 3
ngram 3=1

\1-grams:
-99	<s>	-0.1
-1	</s>
-0.5	a	-0.2
-0.6	b	-0.3
-0.7	c	-0.4
-2	unknown

\2-grams:
-0.25	<s> a	-0.05
-3	a b	-0.15
-0.35	b </s>

\3-grams:
-0.01	<s> a b

\end\
`

func TestAnARPAFileBacksOff(t *testing.T) {
	for _, words := range vocabularies() {
		g, err := ReadARPA(strings.NewReader(trigrams), words)
		if err != nil {
			t.Fatal(err)
		}
		for want, sentence := range map[float64][]int{
			-0.25 - 0.01 - 0.15 - 0.35:               {0, 1},
			-0.25 - 0.05 - 0.2 - 0.7 - 0.4 - 1:       {0, 2},
			-0.1 - 0.6 - 0.3 - 0.5 - 3 - 0.15 - 0.35: {1, 0, 1},
		} {
			if got := logOf(g, sentence...) / math.Ln10; math.Abs(got-want) > 1e-12 {
				t.Errorf("%v has %v, want %v", sentence, got, want)
			}
		}
	}
}

func TestDamagedARPAFilesAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"not an ARPA file":       "a b c",
		"cut short":              trigrams[:len(trigrams)-7],
		"lacks 1 of the 2-grams": strings.Replace(trigrams, "-3\ta b\t-0.15\n", "", 1),
		"line 10:":               strings.Replace(trigrams, "-0.5", "NaN", 1),
		"line 21:":               strings.Replace(trigrams, "<s> a b", "a b", 1),
		"none of the model's":    strings.NewReplacer("\ta", "\tA", " a", " A", "b", "B", "c", "C").Replace(trigrams),
	} {
		if _, err := ReadARPA(strings.NewReader(text), vocabularies()[0]); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestTheBigramIsWittenAndBells(t *testing.T) {
	pairs := Pairs{}
	pairs.Add([]string{"a", "b"}, 2)
	pairs.Add([]string{"a"}, 1)
	for _, words := range vocabularies() {
		total := float64(8 + len(words.Words) + 1)
		want := (3 + 4/total) / 4 * (2 * (1 / total) / 5) * (4 / total) // a, then c which it never saw, then the end
		if got := math.Exp(logOf(pairs.Bigram(words), 0, 2)); math.Abs(got/want-1) > 1e-12 {
			t.Errorf("the chance is %v, want %v", got, want)
		}
	}
}
