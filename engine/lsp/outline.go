package lsp

import (
	"bytes"
	"maps"
	"slices"
	"unicode/utf16"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/baum-pipelines/baum/schema"
)

// A file that is being typed does not parse, so the help works from its tokens.

// A header opens a block: its kind, and then its labels. That of a bracket is empty.
type header struct {
	words []string
	place hcl.Range
}

// outline finds the blocks and local values of a text, and the headers that are still open at its end.
func outline(path string, text []byte) (symbols map[string]header, open []header) {
	symbols = map[string]header{}
	tokens, _ := hclsyntax.LexConfig(text, path, hcl.InitialPos)
	var line header
	assigned := false
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenIdent, hclsyntax.TokenQuotedLit:
			line.words = append(line.words, string(token.Bytes))
			if len(line.words) == 1 {
				line.place = token.Range
			}
		case hclsyntax.TokenEqual:
			if len(open) == 1 && len(open[0].words) == 1 && open[0].words[0] == "locals" && len(line.words) == 1 {
				symbols["local."+line.words[0]] = header{[]string{"locals"}, line.place}
			}
			assigned = true
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen:
			if assigned || token.Type != hclsyntax.TokenOBrace || len(open) > 0 && open[len(open)-1].words == nil {
				line = header{}
			}
			open = append(open, line)
			if len(open) == 1 && len(line.words) > 1 {
				symbols[addressOf(line.words)] = line
			}
			line, assigned = header{}, false
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
			open, assigned = open[:max(0, len(open)-1)], true
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			line, assigned = header{}, false
		default:
		}
	}
	return symbols, open
}

func addressOf(words []string) string {
	if words[0] == "variable" {
		return schema.Variable + "." + words[len(words)-1]
	}
	return words[0] + "." + words[len(words)-1]
}

// symbolsOf lists those of a folder. A file's own come last, and so win.
func symbolsOf(path string, sources map[string][]byte) map[string]header {
	all := map[string]header{}
	for _, name := range append(slices.Sorted(maps.Keys(sources)), path) {
		symbols, _ := outline(name, sources[name])
		maps.Copy(all, symbols)
	}
	return all
}

// Editors count columns in UTF-16.

func positionOf(text []byte, offset int) protocol.Position {
	before := text[:min(offset, len(text))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return protocol.Position{Line: uint32(bytes.Count(before, []byte("\n"))), Character: uint32(len(utf16.Encode(bytes.Runes(line))))}
}

func rangeOf(text []byte, place hcl.Range) protocol.Range {
	return protocol.Range{Start: positionOf(text, place.Start.Byte), End: positionOf(text, place.End.Byte)}
}

func offsetOf(text []byte, position protocol.Position) int {
	var at protocol.Position
	for offset, r := range string(text) {
		if at.Line == position.Line && (at.Character >= position.Character || r == '\n') {
			return offset
		}
		at.Character += uint32(utf16.RuneLen(r))
		if r == '\n' {
			at = protocol.Position{Line: at.Line + 1}
		}
	}
	return len(text)
}
