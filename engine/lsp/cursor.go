package lsp

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// A cursor is a place in a file, with what surrounds it.
type cursor struct {
	blocks        contract.Registry
	sources       map[string][]byte
	symbols       map[string]header
	open          []header
	before, after string // the rest of its line
}

func (s *session) cursor(p protocol.TextDocumentPositionParams) *cursor {
	path := pathOf(p.TextDocument.URI)
	c := &cursor{blocks: slices.Concat(schema.Language, s.registry), sources: s.folder(path)}
	text := c.sources[path]
	offset := offsetOf(text, p.Position)
	_, c.open = outline(path, text[:offset])
	after, _, _ := bytes.Cut(text[offset:], []byte("\n"))
	c.symbols, c.before, c.after = symbolsOf(path, c.sources), string(text[bytes.LastIndexByte(text[:offset], '\n')+1:offset]), string(after)
	return c
}

var (
	chainEnd    = regexp.MustCompile(`[\w-]+(\.[\w-]*|\[[^\]]*\])*$`)
	index       = regexp.MustCompile(`\[[^\]]*\]`)
	wordStart   = regexp.MustCompile(`^[\w-]*`)
	atName      = regexp.MustCompile(`(^|\{)\s*[\w-]*$`)
	atType      = regexp.MustCompile(`^\s*(\w+)\s+"[\w-]*$`)
	atChoice    = regexp.MustCompile(`(\w+)\s*=\s*("?)[\w,.]*$`)
	headerWords = regexp.MustCompile(`[\w-]+`)
)

func (c *cursor) declaration(words []string) *contract.Declaration {
	if len(words) > 1 && c.blocks.Find(words[0], words[1]) != nil {
		return c.blocks.Find(words[0], words[1])
	}
	if len(words) > 0 {
		return c.blocks.Find(words[0], "")
	}
	return nil
}

// fields lists the arguments of the innermost open block.
func (c *cursor) fields() []trees.Field {
	if len(c.open) == 0 || c.declaration(c.open[0].words) == nil {
		return nil
	}
	d := c.declaration(c.open[0].words)
	fields := d.Arguments
	if d.Run != nil {
		fields = append(slices.Clip(fields), schema.ForEach)
	}
	for _, h := range c.open[1:] {
		fields = find(fields, strings.Join(h.words, " ")).Fields
	}
	return fields
}

func find(fields []trees.Field, name string) trees.Field {
	if i := slices.IndexFunc(fields, func(f trees.Field) bool { return f.Name == name && name != "" }); i >= 0 {
		return fields[i]
	}
	return trees.Field{}
}

// chain returns the names of the reference that ends at the cursor, with some more text.
func (c *cursor) chain(more string) []string {
	return strings.Split(index.ReplaceAllString(chainEnd.FindString(c.before+more), ""), ".")
}

// results lists those that follow a reference to a stage.
func (c *cursor) results(chain []string) []trees.Field {
	d := c.declaration(c.symbols[chain[0]+"."+chain[1]].words)
	if d == nil {
		return nil
	}
	fields := d.Results
	for _, name := range chain[2:] {
		fields = find(fields, name).Fields
	}
	return fields
}

func item(label string, kind protocol.CompletionItemKind, detail, help string) protocol.CompletionItem {
	return protocol.CompletionItem{Label: label, Kind: &kind, Detail: &detail, Documentation: help}
}

func (c *cursor) complete() []protocol.CompletionItem {
	items := []protocol.CompletionItem{}
	choice := atChoice.FindStringSubmatch(c.before)
	switch typed := atType.FindStringSubmatch(c.before); {
	case len(c.open) == 0 && typed != nil:
		for _, d := range c.blocks {
			if d.Kind == typed[1] && d.Type != "" {
				items = append(items, item(d.Type, protocol.CompletionItemKindClass, d.String(), d.Help))
			}
		}
	case len(c.open) == 0 && atName.MatchString(c.before):
		for _, kind := range c.blocks.Kinds() {
			items = append(items, item(kind, protocol.CompletionItemKindKeyword, strings.Join(c.blocks.Types(kind), ", "), ""))
		}
	case len(c.open) == 0:
	case atName.MatchString(c.before) && c.open[len(c.open)-1].words != nil:
		for _, name := range trees.Names(c.fields()) {
			f := find(c.fields(), name)
			items = append(items, item(name, protocol.CompletionItemKindProperty, schema.Signature(f), schema.Meaning(f)))
		}
	case choice != nil && len(find(c.fields(), choice[1]).Choices) > 0 && len(c.chain("")) == 1:
		for _, value := range find(c.fields(), choice[1]).Choices {
			if choice[2] == "" {
				value = `"` + value + `"`
			}
			items = append(items, item(value, protocol.CompletionItemKindEnumMember, choice[1], ""))
		}
	default:
		items = c.completeReference(items, c.chain(""))
	}
	return items
}

func (c *cursor) completeReference(items []protocol.CompletionItem, chain []string) []protocol.CompletionItem {
	if len(chain) > 2 {
		fields := c.results(chain[:len(chain)-1])
		for _, name := range trees.Names(fields) {
			items = append(items, item(name, protocol.CompletionItemKindField, "result", find(fields, name).Help))
		}
		return items
	}
	for _, address := range slices.Sorted(maps.Keys(c.symbols)) {
		kind, name, _ := strings.Cut(address, ".")
		detail := strings.Join(c.symbols[address].words, " ")
		if len(chain) == 2 && kind == chain[0] {
			items = append(items, item(name, protocol.CompletionItemKindVariable, detail, ""))
		} else if len(chain) == 1 && kind != schema.Output && kind != schema.Check && kind != "plugin" {
			items = append(items, item(address, protocol.CompletionItemKindVariable, detail, ""))
		}
	}
	for i := 0; len(chain) == 1 && i < len(schema.FunctionNames()); i++ {
		items = append(items, item(schema.FunctionNames()[i], protocol.CompletionItemKindFunction, "function", ""))
	}
	return items
}

// reference returns the names of the whole reference under the cursor, and which of them the cursor is on.
func (c *cursor) reference() (chain []string, on int) {
	word := wordStart.FindString(c.after)
	chain = c.chain(word)
	on = len(chain) - 1
	if on == 0 && strings.HasPrefix(c.after[len(word):], ".") {
		chain = append(chain, wordStart.FindString(c.after[len(word)+1:]))
	}
	return chain, on
}

func (c *cursor) hover() *protocol.Hover {
	help := ""
	switch chain, on := c.reference(); {
	case len(c.open) == 0:
		if d := c.declaration(headerWords.FindAllString(c.before+c.after, 2)); d != nil {
			help = schema.Reference(d)
		}
	case on >= 2:
		help = find(c.results(chain[:on]), chain[on]).Help
	case len(chain) == 2:
		if d := c.declaration(c.symbols[chain[0]+"."+chain[1]].words); d != nil {
			help = fmt.Sprintf("**%s**\n\n%s", d, d.Help)
		}
	case atName.MatchString(c.before):
		if f := find(c.fields(), chain[0]); f.Name != "" {
			help = fmt.Sprintf("**%s** (%s)\n\n%s", f.Name, schema.Signature(f), schema.Meaning(f))
		}
	}
	if help == "" {
		return nil
	}
	return &protocol.Hover{Contents: protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: help}}
}

func (c *cursor) definition(uriOf func(path string) string) []protocol.Location {
	chain, _ := c.reference()
	if symbol, found := c.symbols[strings.Join(chain[:min(2, len(chain))], ".")]; found {
		return []protocol.Location{{URI: uriOf(symbol.place.Filename), Range: rangeOf(c.sources[symbol.place.Filename], symbol.place)}}
	}
	return nil
}
