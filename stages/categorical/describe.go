package categorical

import (
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Law implements [model.Lawful].
func (b *bank) Law(k, _ int, _ model.At) (law.Law, error) {
	return law.Symbols(b.probabilities.Row(k)), nil
}
