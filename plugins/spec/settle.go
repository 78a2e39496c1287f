package spec

import (
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
)

// The arguments of a model block may implement these, to complete themselves. A model file holds what they come to.
type (
	// A Loader takes the contents of files in place of their names.
	Loader interface {
		// Reads lists the files, given the pipeline's folder.
		Reads(dir string) ([]disk.File, error)
		// Load is called if there are any.
		Load(files []disk.File) error
	}
	// A Settler takes part of its structure from the training data, as a network takes its words.
	Settler interface {
		Settle(t *Training) error
	}
)

// A Training is about to begin. A [Settler] may replace its first three fields.
type Training struct {
	Arguments any
	Data      *data.Set
	Labels    string // what the label means; empty if the user did not say

	From *Trained // nil unless it starts from a trained model
	Warn func(message string)
}

// Settle returns the definition as a training completes it.
func (d *Definition) Settle(t *Training) (*Definition, error) {
	settler, ok := d.Arguments.(Settler)
	if !ok {
		return d, nil
	}
	t.Arguments = d.Arguments
	err := settler.Settle(t)
	return &Definition{d.Type, t.Arguments, d.Initialization}, err
}
