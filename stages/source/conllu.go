package source

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// CoNLLU is source "conllu".
var CoNLLU = declare[conlluArguments]("conllu", "Reads CoNLL-U files, which may be packed by gzip. Each sentence is a sequence of words, with the columns "+
	"file, sentence, sent_id, id, word, lemma, upos, xpos, feats, head, deprel, deps and misc. The label is upos unless another is named.")

type conlluArguments struct {
	table.Files
	Features []string `baum:"features" help:"The columns that models read. The default is word."`
}

// conlluFields are three about a sentence, and then the format's own ten.
var conlluFields = strings.Fields("file sentence sent_id id word lemma upos xpos feats head deprel deps misc")

const sentenceFields = 3

func (a *conlluArguments) Reads(dir string) ([]plugins.File, error) {
	return a.Find(dir, Extensions["conllu"]...)
}

func (a *conlluArguments) read(ctx context.Context, run *plugins.Run, files []plugins.File) (*data.Set, error) {
	banks, sentences := map[string]*treebank{}, 0
	for _, file := range files {
		bank := newTreebank(file.Name, sentences)
		if err := table.Guard(file.Name, func() error { return cmp.Or(ctx.Err(), disk.ReadText(file.Path, bank.read)) }); err != nil {
			return nil, err
		}
		banks[file.Path], sentences = bank, bank.sentence
	}
	arguments := table.Arguments{Files: a.Files, Features: a.Features, Sequence: "sentence"}
	arguments.Label = cmp.Or(a.Label, "upos")
	if len(a.Features) == 0 {
		arguments.Features = []string{"word"}
	}
	return arguments.Read(ctx, run, files, func(path string) (table.File, error) { return banks[path].describe(), nil })
}

// A treebank is one file's words, as columns of text.
type treebank struct {
	name     string
	sentence int // the number of the latest, counted over all files
	cells    [][]int64
	texts    []data.Dictionary
	lines    []int32
}

func newTreebank(name string, sentencesBefore int) *treebank {
	return &treebank{name: name, sentence: sentencesBefore, cells: make([][]int64, len(conlluFields)), texts: make([]data.Dictionary, len(conlluFields))}
}

// read keeps the syntactic words. It leaves out the lines for tokens of several words (3-4) and for empty nodes (5.1).
func (b *treebank) read(text io.Reader) error {
	const longestLine = 1 << 24
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, longestLine)
	name, words := "", 0
	for line := 1; scanner.Scan(); line++ {
		content := strings.TrimSpace(scanner.Text())
		if content == "" {
			name, words = "", 0
			continue
		}
		if comment, isComment := strings.CutPrefix(content, "#"); isComment {
			if key, value, _ := strings.Cut(comment, "="); strings.TrimSpace(key) == "sent_id" {
				name = strings.TrimSpace(value)
			}
			continue
		}
		cells := strings.Split(content, "\t")
		switch wanted := len(conlluFields) - sentenceFields; {
		case len(cells) != wanted:
			return fmt.Errorf("line %d has %d fields between tabs, and CoNLL-U has %d", line, len(cells), wanted)
		case strings.ContainsAny(cells[0], "-."):
			continue
		case cells[0] != strconv.Itoa(words+1):
			return fmt.Errorf("line %d has the id %q, where %d is due; an empty line must end each sentence", line, cells[0], words+1)
		case words == 0:
			b.sentence++
		}
		words++
		b.add(line, append([]string{b.name, strconv.Itoa(b.sentence), name}, cells...))
	}
	return scanner.Err()
}

// add takes an underscore for a missing cell, except where it is the word.
func (b *treebank) add(line int, cells []string) {
	b.lines = append(b.lines, int32(line))
	for field, cell := range cells {
		code := int64(data.Null)
		if cell != "" && (cell != "_" || conlluFields[field] == "word") {
			code = b.texts[field].Code(strings.ToValidUTF8(cell, "?"))
		}
		b.cells[field] = append(b.cells[field], code)
	}
}

func (b *treebank) describe() table.File {
	text := data.Type{Kind: data.Text}
	described := table.File{Columnar: true}
	for _, name := range conlluFields {
		numbers := name == "sentence" || name == "id" || name == "head"
		described.Fields = append(described.Fields, table.Field{Name: name, Type: text, Loose: numbers})
	}
	described.Parts = []table.Part{{
		Rows: len(b.lines),
		Line: func(row int) int { return int(b.lines[row]) },
		Read: func(requests []table.Request, take func(int, []*data.Column) error) error {
			columns := make([]*data.Column, len(requests))
			for i, r := range requests {
				columns[i] = &data.Column{Type: text, Integers: b.cells[r.Field], Symbols: b.texts[r.Field].Symbols}
			}
			return take(len(b.lines), columns)
		},
	}}
	return described
}
