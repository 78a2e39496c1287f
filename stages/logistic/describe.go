package logistic

import "github.com/baum-pipelines/baum/plugins/model"

// Layout implements [model.Labeller].
func (*arguments) Layout(*model.Space) []model.Layout {
	classes := model.Axis{Noun: model.ClassNoun}
	return []model.Layout{model.Along("intercepts", classes), model.Along("weights", classes)}
}
