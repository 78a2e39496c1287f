package table

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Pattern takes columns from a name: {digit}_{speaker}.wav gives digit and speaker, and * skips any text.
type Pattern struct {
	Names []string
	text  string
	exact *regexp.Regexp
}

var placeholder = regexp.MustCompile(`\{[^{}]+\}|\*|[^{*]+|\{`)

// NewPattern compiles an argument. It gives nil for an empty one.
func NewPattern(argument, text string) (*Pattern, error) {
	if text == "" {
		return nil, nil //nolint:nilnil // No pattern is no mistake.
	}
	p, expression := &Pattern{text: text}, "(?i)^"
	for _, piece := range placeholder.FindAllString(text, -1) {
		switch {
		case piece == "*":
			expression += "[^/]*"
		case len(piece) > 1 && piece[0] == '{':
			p.Names, expression = append(p.Names, piece[1:len(piece)-1]), expression+"(.+?)"
		default:
			expression += regexp.QuoteMeta(piece)
		}
	}
	var err error
	if p.exact, err = regexp.Compile(expression + "$"); err != nil || len(p.Names) == 0 {
		return nil, plugins.Invalid(argument, `must name a column in braces, as in "{digit}_{speaker}.wav"`)
	}
	return p, nil
}

// Match returns a value for each name.
func (p *Pattern) Match(text string) ([]string, error) {
	found := p.exact.FindStringSubmatch(text)
	if found == nil {
		return make([]string, len(p.Names)), fmt.Errorf("%s does not fit the pattern %q", trees.Brief(text), p.text)
	}
	return found[1:], nil
}

// matchFile matches as many of a path's last parts as the pattern has.
func (p *Pattern) matchFile(name string) ([]string, error) {
	parts := strings.Split(name, "/")
	return p.Match(strings.Join(parts[max(0, len(parts)-1-strings.Count(p.text, "/")):], "/"))
}
