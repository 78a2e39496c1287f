package estimator

import (
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/survey"
)

// A Shape says what to build.
type Shape struct {
	*survey.Space
	Size     int      // members
	Siblings int      // consecutive members among which tied parameters are shared
	Frozen   []string // parameters that keep their values
	Extra    int      // states or components beyond the declared number, which the search adds and takes away again
}

// IsFrozen reports whether a parameter keeps its value.
func (s Shape) IsFrozen(name string) bool {
	return slices.Contains(s.Frozen, name) || slices.Contains(s.Frozen, everything)
}

const everything = "*"

// Inner is the shape of a bank that holds count members for each of these, under one parameter name.
func (s Shape) Inner(name string, count int) Shape {
	inner := Shape{Space: s.Range(0, s.Width()), Size: s.Size * count, Siblings: count, Frozen: s.Frozen}
	if s.IsFrozen(name) {
		inner.Frozen = []string{everything}
	}
	return inner
}

// Fits refuses a model that is too large to hold.
func (s Shape) Fits(numbersEach int) error {
	const most = 1 << 26
	if total := float64(s.Size) * float64(numbersEach); total > most {
		return fmt.Errorf("the model would have %.3g parameters, and the limit is %d; use fewer components, states or features", total, most)
	}
	return nil
}
