package decode

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/network"
	"github.com/baum-pipelines/baum/stages/network/grammar"
)

// The decode blocks of a network.
var (
	Words = plugins.Declare("decode", "words", "Finds the words that were said in each sequence, with a network. Adds the column prediction, which has them between blanks.", words)
	Align = plugins.Declare("decode", "align", "Finds when each word of the transcripts was said, with a network. Adds the columns word, start and end, and on sound start_seconds and end_seconds.", align)
)

// The grammars that are no file.
const (
	loop   = "loop"
	bigram = "bigram"
)

type wordsArguments struct {
	model.On
	Grammar          string   `baum:"grammar" default:"loop" help:"Which words may follow which: loop for any, bigram as in the training transcripts, or the path of an ARPA file."`
	GrammarWeight    *float64 `baum:"grammar_weight" range:"0 1e6" help:"Multiplies the grammar's log-probabilities. The default is 1 for independent rows, and rises with how alike neighbouring rows were in training."`
	InsertionPenalty *float64 `baum:"insertion_penalty" range:"-1e6 1e6" help:"Is taken from the log-probability for each word, so more gives fewer words. The default is 0 for independent rows, and rises likewise."`
	Beam             *float64 `baum:"beam" range:"0 1e9" help:"Drops a path whose log-probability is this far under the best; 0 drops none. The default rises likewise, and narrows where it holds thousands of states."`
	Per              string   `baum:"per" default:"sequence" choices:"sequence word unit" help:"word or unit gives a line for each, as decode \"align\" does, in place of prediction."`
}

type wordsResult struct {
	data.TableResult
	GrammarWeight    float64 `baum:"grammar_weight" help:"The one that was used."`
	InsertionPenalty float64 `baum:"insertion_penalty" help:"The one that was used."`
	Beam             float64 `baum:"beam" help:"The one that was used."`
}

// Reads implements [plugins.Reader].
func (a *wordsArguments) Reads(dir string) ([]plugins.File, error) {
	if a.Grammar == loop || a.Grammar == bigram {
		return nil, nil
	}
	file, err := disk.One(dir, a.Grammar)
	if err != nil {
		return nil, plugins.Invalid("grammar", `must be "loop", "bigram" or an ARPA file: %v`, err)
	}
	return []plugins.File{file}, nil
}

// openNetwork returns a network of words, and the data as it reads it.
func openNetwork(ctx context.Context, run *plugins.Run, on *model.On) (*network.Network, *model.Trained, *model.Data, error) {
	trained, d, err := on.Prepare(ctx, run.Registry)
	if err != nil {
		return nil, nil, nil, err
	}
	m, _ := trained.Model() // Prepare has built it.
	if !HasWords(m) {
		return nil, nil, nil, plugins.Invalid("model", `has no words, since it is not a network that learnt from transcripts; decode "viterbi" finds states and labels`)
	}
	return m.(*network.Network), trained, d, nil
}

// HasWords reports whether decode "words" takes a model.
func HasWords(m model.Model) bool {
	n, isNetwork := m.(*network.Network)
	return isNetwork && n.Lexicon != nil
}

func words(ctx context.Context, run *plugins.Run, a *wordsArguments) (wordsResult, error) {
	n, trained, d, err := openNetwork(ctx, run, &a.On)
	if err != nil {
		return wordsResult{}, err
	}
	rules, err := a.rules(run, n)
	if err != nil {
		return wordsResult{}, err
	}
	search := n.NewSearch(a.GrammarWeight, a.InsertionPenalty, a.Beam)
	found, err := n.Recognize(ctx, d, rules, search)
	if err != nil {
		return wordsResult{}, err
	}
	table := trained.NewTable(d, true)
	warnOfPathless(run, d.Set, found)
	if a.Per == "sequence" {
		addPredictions(table, n, found)
	} else {
		addWords(table, n, found, a.Per == "unit")
	}
	return wordsResult{table.Result(), search.GrammarWeight, search.InsertionPenalty, search.Beam}, nil
}

func (a *wordsArguments) rules(run *plugins.Run, n *network.Network) (rules *grammar.Grammar, err error) {
	switch {
	case a.Grammar == loop:
		return grammar.Loop(len(n.Lexicon.Words)), nil
	case a.Grammar == bigram && len(n.Pairs) == 0:
		return nil, plugins.Invalid("grammar", "cannot be a bigram, since the network has seen no transcripts")
	case a.Grammar == bigram:
		return n.Pairs.Bigram(n.Lexicon), nil
	}
	files, err := a.Reads(run.Dir)
	if err != nil {
		return nil, err
	}
	err = disk.ReadText(files[0].Path, func(text io.Reader) (err error) {
		rules, err = grammar.ReadARPA(text, n.Lexicon)
		return err
	})
	if err != nil {
		return nil, plugins.Invalid("grammar", "cannot be used: %s: %v", files[0].Name, err)
	}
	var unsaid []string
	for word, said := range rules.Says(len(n.Lexicon.Words)) {
		if !said {
			unsaid = append(unsaid, n.Lexicon.Words[word])
		}
	}
	if unsaid != nil {
		run.Warnf("%s lacks %d of the model's words, which therefore cannot be found: %s", files[0].Name, len(unsaid), blame.Some(unsaid))
	}
	return rules, nil
}

type alignArguments struct {
	model.On
	Beam float64 `baum:"beam" default:"1000" range:"0 1e9" help:"Drops a path whose log-probability is this far under the best; 0 drops none."`
	Per  string  `baum:"per" default:"word" choices:"word unit" help:"unit gives a line for each unit of each word, with the column unit too. start and end are positions in the sequence, from 1, both included. The filler gets no line."`
}

func align(ctx context.Context, run *plugins.Run, a *alignArguments) (data.TableResult, error) {
	n, trained, d, err := openNetwork(ctx, run, &a.On)
	if err != nil {
		return data.TableResult{}, err
	}
	if !d.Transcribed() {
		return data.TableResult{}, plugins.Invalid("data", `has no transcript to follow; name that column in the source, or use decode "words"`)
	}
	usable, found, err := n.Align(ctx, d, a.Beam, run.Observer.Warn)
	if err != nil {
		return data.TableResult{}, err
	}
	warnOfPathless(run, usable, found)
	table := trained.NewTable(&model.Data{Set: usable}, true)
	addWords(table, n, found, a.Per == "unit")
	return table.Result(), nil
}

func warnOfPathless(run *plugins.Run, s *data.Set, found []network.Utterance) {
	pathless := func(u network.Utterance) bool { return math.IsInf(u.Score, -1) }
	sequence := slices.IndexFunc(found, pathless)
	if sequence < 0 {
		return
	}
	first, _ := s.Sequence(sequence)
	count := len(found) - len(slices.DeleteFunc(slices.Clone(found), pathless))
	run.Warnf("%d of %d sequences get no words, since they are too short or impossible under the model; the first is at %s", count, len(found), s.Place(first))
}

func addPredictions(table *data.Table, n *network.Network, found []network.Utterance) {
	var sentences data.Dictionary
	predictions := table.AddText("prediction", nil)
	for line, utterance := range found {
		said := make([]string, len(utterance.Words))
		for i, word := range utterance.Words {
			said[i] = n.Lexicon.Words[word.Word]
		}
		predictions.Integers[line] = sentences.Code(strings.Join(said, " "))
	}
	predictions.Symbols, table.Words = sentences.Symbols, true
}

// addWords gives the table a line for each word, or for each of their units.
func addWords(table *data.Table, n *network.Network, found []network.Utterance, perUnit bool) {
	var lines segments
	var words, units []int64
	for sequence, utterance := range found {
		first, _ := table.Set.Sequence(sequence)
		for _, word := range utterance.Words {
			parts := word.Units
			if !perUnit {
				parts = []network.Segment{{First: parts[0].First, End: parts[len(parts)-1].End}}
			}
			for _, part := range parts {
				lines.add(first, part.First, part.End)
				words, units = append(words, int64(word.Word)), append(units, int64(part.Unit))
			}
		}
	}
	lines.begin(table)
	copy(table.AddText("word", n.Lexicon.Words).Integers, words)
	if perUnit {
		copy(table.AddText("unit", n.Lexicon.Units).Integers, units)
	}
	lines.addTimes(table)
}
