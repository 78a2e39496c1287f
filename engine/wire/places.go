package wire

import (
	"fmt"
	"regexp"

	"github.com/baum-pipelines/baum/plugins/contract"
)

// Only the caller knows the file and line of a record. So the other side's messages hold a mark, which the caller fills in.
const mark = "⟦%d:%d⟧" // the origin's number, and the record

var marks = regexp.MustCompile(`⟦\d+:\d+⟧`)

// Locate fills in the places in a message from the other side.
func (w *Wire) Locate(message string) string {
	return marks.ReplaceAllStringFunc(message, func(found string) string {
		var number, record int
		if _, err := fmt.Sscanf(found, mark, &number, &record); err != nil || number >= len(w.origins) || record >= w.origins[number].Records {
			return found
		}
		return w.origins[number].Place(record)
	})
}

// Blame is [Join] with the places filled in.
func (w *Wire) Blame(mistakes []Mistake, note string) error {
	for i, m := range mistakes {
		mistakes[i].Problem = w.Locate(m.Problem)
	}
	return Join(mistakes, note)
}

// Observer returns an observer that fills in the places in warnings.
func (w *Wire) Observer(o contract.Observer) contract.Observer { return locating{o, w} }

type locating struct {
	contract.Observer
	wire *Wire
}

func (l locating) Warn(message string) { l.Observer.Warn(l.wire.Locate(message)) }
