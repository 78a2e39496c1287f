package independent

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Layout implements [describe.Labeller]. A part needs no label, since its features name it.
func (a *arguments) Layout(space *model.Space) []describe.Layout {
	return []describe.Layout{describe.Along("parts", describe.Axis{Entry: func(i int) (*model.Definition, *model.Space) {
		first := 0
		for _, earlier := range a.Parts[:i] {
			first += len(earlier.Features)
		}
		return a.Parts[i].Model, space.Range(first, first+len(a.Parts[i].Features))
	}})}
}

// Law implements [describe.Lawful].
func (b *bank) Law(k, feature int, at describe.At) (law.Law, error) {
	p := b.parts[slices.IndexFunc(b.parts, func(p part) bool { return feature < p.first+p.width })]
	at.First += p.first
	return describe.Law(p.Bank, k, feature-p.first, at)
}
