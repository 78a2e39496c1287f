// Package blame owns errors for the user: which argument is at fault, and what may have been meant.
package blame

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/agext/levenshtein"
)

// An ArgumentError blames one argument, so that the engine can show its place in the user's file.
type ArgumentError struct {
	Path    string // such as initialization.transitions[1]
	Problem string // reads on from the path
}

func (e *ArgumentError) Error() string { return strings.TrimSpace(e.Path + " " + e.Problem) }

// Invalid makes an [ArgumentError].
func Invalid(path, format string, values ...any) error {
	return &ArgumentError{path, fmt.Sprintf(format, values...)}
}

// Under moves the argument errors in err to below a path.
func Under(path string, err error) error {
	var moved []error
	for _, one := range Each(err) {
		if argument, ok := errors.AsType[*ArgumentError](one); ok {
			one = &ArgumentError{Within(path, argument.Path), argument.Problem}
		}
		moved = append(moved, one)
	}
	return errors.Join(moved...)
}

// Each lists the errors that [errors.Join] made into one. An error that has words of its own stays whole.
func Each(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || reflect.TypeOf(err) != joinType {
		return []error{err}
	}
	var all []error
	for _, one := range joined.Unwrap() {
		all = append(all, Each(one)...)
	}
	return all
}

var joinType = reflect.TypeOf(errors.Join(errors.ErrUnsupported, errors.ErrUnsupported))

// Within gives the path of a name or an index below a path.
func Within(path, name string) string {
	if path == "" || name == "" || name[0] == '[' {
		return path + name
	}
	return path + "." + name
}

// Suggest returns a sentence, after a space, that names the nearest choice or else lists the choices.
func Suggest(given string, choices []string) string {
	nearest, least := "", max(2, len(given)/3)+1
	for _, choice := range choices {
		distance := levenshtein.Distance(strings.ToLower(given), strings.ToLower(choice), nil)
		if len(given) >= 3 && (strings.HasPrefix(choice, given) || strings.HasSuffix(choice, given)) {
			distance = min(distance, 2)
		}
		if distance < least && distance < len(choice) {
			nearest, least = choice, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf(" Did you mean %q?", nearest)
	case len(choices) > 0:
		return " The choices are " + Some(choices) + "."
	}
	return ""
}

// Quote quotes the start of a text.
func Quote(text string) string { return fmt.Sprintf("%.60q", text) }

// Some quotes the first few of a list of names.
func Some(names []string) string {
	const most = 16
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// A Fault is a panic with a message for the user, from code that has no way to return an error.
type Fault string

// ErrInternal marks a mistake in a program, and not in its input.
var ErrInternal = errors.New("internal fault")

// Recover turns a panic into a function's error. It must be deferred.
func Recover(err *error) {
	if fault := recover(); fault != nil {
		*err = Recovered(fault)
	}
}

// Recovered turns what a panic held into an error.
func Recovered(fault any) error {
	if message, ok := fault.(Fault); ok {
		return errors.New(string(message))
	}
	return fmt.Errorf("%w: %v", ErrInternal, fault)
}
