package gaussian

import (
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Law implements [model.Lawful].
func (b *bank) Law(k, feature int, _ model.At) (law.Law, error) {
	m := b.members[k]
	return law.Normal{Centre: m.mean[feature], Feature: feature, Joint: law.Joint{Features: b.Features, Covariance: m.spread.values}}, nil
}
