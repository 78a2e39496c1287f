// Package network owns networks of small HMMs: units that spell words, which are learnt from transcripts with no times
// and then found in new sequences; or one unit for each label.
//
// Every use is a pass over a sparse graph that is put together from copies of the units. A transcript, a loop and an
// n-gram model differ only in the grammar that the copies follow.
package network

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/network/grammar"
	"github.com/baum-pipelines/baum/stages/network/lexicon"
)

// Declaration is model "network".
var Declaration = model.Declare[Arguments]("network", `Small HMMs joined into words, trained from transcripts by embedded Baum-Welch; or, with labels = "states", one for each label. `+
	"Its parameters are units, a list with each one's initial, transitions, exit and emissions; filler, likewise, and pause, the probability that it comes; and with labels, initial and transitions among the units.")

// Arguments are those of a network. Training completes them from its data.
type Arguments struct {
	Unit    *model.Definition `baum:"unit,required" help:"The hmm of which each phone, or without a lexicon each word or label, gets a copy. It is left from its last state."`
	Lexicon any               `baum:"lexicon" noun:"string or list(string)" help:"A file with a word and its units on each line, or a list of such lines. A word may have several."`
	Filler  *model.Definition `baum:"filler" help:"An hmm that may come between words, and at both ends."`
	Units   []string          `baum:"units" help:"The units' names. The default is those that the transcripts' words have, sorted."`
	Pairs   grammar.Pairs     `baum:"pairs" help:"For the bigram, how often one word follows another, as { \"<s> one\" = 3 }. Training adds those of its transcripts."`
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	if len(slices.Compact(slices.Sorted(slices.Values(a.Units)))) < len(a.Units) {
		return plugins.Invalid("units", "names a unit twice")
	}
	if _, isFile := a.Lexicon.(string); !isFile && a.Lexicon != nil {
		if _, err := a.wholeLexicon(); err != nil {
			return err
		}
	}
	return cmp.Or(checkPattern(a.Unit, "unit"), checkPattern(a.Filler, "filler"))
}

// Reads implements [spec.Loader].
func (a *Arguments) Reads(dir string) ([]plugins.File, error) {
	path, isFile := a.Lexicon.(string)
	if !isFile {
		return nil, nil
	}
	file, err := disk.One(dir, path)
	if err != nil {
		return nil, plugins.Invalid("lexicon", "cannot be read: %v", err)
	}
	return []plugins.File{file}, nil
}

// Load implements [spec.Loader].
func (a *Arguments) Load(files []plugins.File) error {
	err := disk.ReadText(files[0].Path, func(r io.Reader) error {
		text, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		words, err := lexicon.Parse(strings.Split(string(text), "\n"))
		if err == nil {
			a.Lexicon = trees.Of(words.Lines())
		}
		return err
	})
	if err != nil {
		return plugins.Invalid("lexicon", "cannot be used: %s: %v", files[0].Name, err)
	}
	return nil
}

// wholeLexicon also has the words that the units cannot spell.
func (a *Arguments) wholeLexicon() (*lexicon.Lexicon, error) {
	if a.Lexicon == nil {
		return lexicon.OfWords(a.Units), nil
	}
	var lines []string
	if trees.Bind(a.Lexicon, &lines) != nil {
		return nil, plugins.Invalid("lexicon", "must be a file's path or a list of lines, not %s", trees.Brief(a.Lexicon))
	}
	words, err := lexicon.Parse(lines)
	if err != nil {
		return nil, plugins.Invalid("lexicon", "cannot be used: %v", err)
	}
	return words, nil
}

// lexicon has the words that the network can say.
func (a *Arguments) lexicon() (*lexicon.Lexicon, error) {
	words, err := a.wholeLexicon()
	if err != nil {
		return nil, err
	}
	if a.Units != nil {
		words = words.Over(a.Units)
	}
	if len(words.Words) == 0 {
		return nil, errors.New("the network has no words; train it, or give it units that spell some")
	}
	return words, nil
}

// Measure implements [spec.Measurer].
func (a *Arguments) Measure(s *data.Set) ([]data.Feature, error) {
	features, err := a.Unit.Measure(s)
	if err != nil || a.Filler == nil {
		return features, err
	}
	others, err := a.Filler.Measure(s)
	if err == nil && trees.Digest(trees.Of(features)) != trees.Digest(trees.Of(others)) {
		return nil, errors.New("the unit and the filler read the features differently; give them the same kind of emission, with one alphabet")
	}
	return features, err
}

// Width implements [spec.Sizer].
func (a *Arguments) Width(parameters map[string]any) int {
	return a.Unit.Width(parameter.First(parameters["units"]))
}

// Layout implements [describe.Labeller].
func (a *Arguments) Layout(space *model.Space) []describe.Layout {
	names := space.States
	if words, err := a.lexicon(); err == nil {
		names = words.Units
	}
	units := describe.Axis{Noun: "unit", Names: names}
	return []describe.Layout{
		describe.Along("initial", units),
		describe.Along("transitions", describe.Axis{Noun: "from", Names: names}, describe.Axis{Noun: "to", Names: names}),
		describe.Along("units", units.Of(a.Unit, space)),
	}
}
