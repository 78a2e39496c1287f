package logistic

import (
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Layout implements [describe.Labeller].
func (*arguments) Layout(*model.Space) []describe.Layout {
	classes := describe.Axis{Noun: describe.ClassNoun}
	return []describe.Layout{describe.Along("intercepts", classes), describe.Along("weights", classes)}
}
