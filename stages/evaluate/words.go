package evaluate

import (
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
)

// openWords compares a table's words with the transcripts. An empty one says that nothing was said.
func openWords(table *data.Table) (adder, error) {
	if !table.Set.Transcribed() {
		return nil, plugins.Invalid("data", "has words, but no transcript to compare them with; name that column in the source")
	}
	predictions := table.Find("prediction")
	return func(t *tally, line int, weight float64) {
		said := table.Set.Transcript(table.Set.SequenceOf(table.Row(line)))
		e := fewestEdits(said, strings.Fields(predictions.Text(line)))
		t.ofWords = true
		t.count += weight
		t.decided += weight
		t.words += weight * float64(len(said))
		t.substitutions += weight * float64(e.substitutions)
		t.deletions += weight * float64(e.deletions)
		t.insertions += weight * float64(e.insertions)
		if e.total() == 0 {
			t.right += weight
		}
	}, nil
}

func (t *tally) edits() float64 { return t.substitutions + t.deletions + t.insertions }

func (t *tally) measureWords(m *Measures) {
	m.Substitutions, m.Deletions, m.Insertions, m.Words = t.substitutions, t.deletions, t.insertions, t.words
	m.WordErrorRate = t.edits() / t.words
	m.SentenceErrorRate = (t.count - t.right) / t.count
}

type edits struct{ substitutions, deletions, insertions int }

func (e edits) total() int { return e.substitutions + e.deletions + e.insertions }

// lesser prefers fewer edits, and then fewer substitutions, which leaves more words right.
func lesser(a, b edits) edits {
	if b.total() < a.total() || b.total() == a.total() && b.substitutions < a.substitutions {
		return b
	}
	return a
}

// fewestEdits is Levenshtein's recurrence, a row at a time: row[j] turns the words said so far into heard[:j].
func fewestEdits(said, heard []string) edits {
	row := make([]edits, len(heard)+1)
	for j := range row {
		row[j].insertions = j
	}
	for _, word := range said {
		diagonal := row[0]
		row[0].deletions++
		for j, other := range heard {
			matched, deleted, inserted := diagonal, row[j+1], row[j]
			if word != other {
				matched.substitutions++
			}
			deleted.deletions++
			inserted.insertions++
			diagonal = row[j+1]
			row[j+1] = lesser(matched, lesser(deleted, inserted))
		}
	}
	return row[len(heard)]
}
