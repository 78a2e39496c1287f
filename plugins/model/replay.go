package model

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
)

// ReplaysCarried reports whether one of the model's transforms reads carried columns.
func (t *Trained) ReplaysCarried() bool {
	return slices.ContainsFunc(t.Lineage, func(step *data.Step) bool { return step.Carried })
}

// ReplaysCarried reports that of the model from which this one starts.
func (d *Definition) ReplaysCarried() bool {
	return d.Initialization.From != nil && d.Initialization.From.ReplaysCarried()
}
