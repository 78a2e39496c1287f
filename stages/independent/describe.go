package independent

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Layout implements [model.Labeller]. A part needs no label, since its features name it.
func (a *arguments) Layout(space *model.Space) []model.Layout {
	return []model.Layout{model.Along("parts", model.Axis{Entry: func(i int) (*model.Definition, *model.Space) {
		first := 0
		for _, earlier := range a.Parts[:i] {
			first += len(earlier.Features)
		}
		return a.Parts[i].Model, space.Range(first, first+len(a.Parts[i].Features))
	}})}
}

// Law implements [model.Lawful].
func (b *bank) Law(k, feature int, at model.At) (law.Law, error) {
	p := b.parts[slices.IndexFunc(b.parts, func(p part) bool { return feature < p.first+p.width })]
	at.First += p.first
	return model.Law(p.Bank, k, feature-p.first, at)
}
