package estimator

import (
	"cmp"
	"fmt"

	"github.com/baum-pipelines/baum/plugins/blame"
)

// InnerParameters lists the parameters of some consecutive members of a bank.
func InnerParameters(bank Bank, first, count int) []any {
	all := make([]any, count)
	for i := range all {
		all[i] = bank.Parameters(first + i)
	}
	return all
}

// SetInnerParameters is the inverse of InnerParameters. It does nothing for nil.
func SetInnerParameters(bank Bank, first, count int, all []map[string]any, name string) error {
	if all != nil && len(all) != count {
		return blame.Invalid(name, "has %d entries, but needs %d", len(all), count)
	}
	var mistakes []error
	for i, parameters := range all {
		mistakes = append(mistakes, blame.Under(fmt.Sprintf("%s[%d]", name, i), bank.SetParameters(first+i, parameters)))
	}
	return cmp.Or(mistakes...)
}
