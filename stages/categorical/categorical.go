// Package categorical owns the density of one symbol from an alphabet, which makes an HMM discrete.
package categorical

import (
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Declaration is model "categorical".
var Declaration = model.Declare[Arguments]("categorical", "One symbol from an alphabet. Its parameter is probabilities.")

// Arguments are those of a categorical density.
type Arguments struct {
	Alphabet  any     `baum:"alphabet" noun:"whole number or list(string)" help:"A count M, for the symbols 0 to M−1, or the symbols' names. The default is the symbols in the training data and, with smoothing, one more for all others, which is as likely as rare symbols show. Of a count above 262,144, the symbols that training does not see are listed as that one."`
	Smoothing float64 `baum:"smoothing" default:"0.01" range:"0 1e12" help:"A pseudo-count for every probability. 0 gives textbook maximum likelihood."`
	Spelling  *bool   `baum:"spelling" help:"Judges a rare or new word by its ending, case and digits too. It is the default for a learnt alphabet of words whose labels are states."`
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	if a.Spelling != nil && *a.Spelling && (a.Alphabet != nil || a.Smoothing == 0) {
		return plugins.Invalid("spelling", "judges new words, so it needs an alphabet that is learnt, and smoothing above 0")
	}
	if a.vastCount() > 0 {
		return nil
	}
	_, err := Names(a.Alphabet, "alphabet", mostSymbols)
	return err
}

// Width implements [spec.Sizer].
func (*Arguments) Width(map[string]any) int { return 1 }
