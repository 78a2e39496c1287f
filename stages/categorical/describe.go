package categorical

import (
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/law"
)

// Law implements [describe.Lawful].
func (b *bank) Law(k, _ int, _ describe.At) (law.Law, error) {
	return law.Symbols(b.probabilities.Row(k)), nil
}
