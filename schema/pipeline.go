// Package schema owns the language: files to blocks, references, variables, functions and diagnostics. It knows no
// statistics.
package schema

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/baum-pipelines/baum/plugins/contract"
)

// A Pipeline is the blocks of some files.
type Pipeline struct {
	Dir   string
	Files map[string]*hcl.File
	// Blocks are in an order in which each comes after those that it needs.
	Blocks  []*Block
	Plugins []*Block

	settings  *Block
	byAddress map[string]*Block
	texts     sync.Map // what file() has read, by path
}

// The kinds of block that are not stages.
const (
	Variable = "var"
	Local    = "local"
	Output   = "output"
	Check    = "check"
)

// A Block is a stage, a variable, one local value, an output or a check.
type Block struct {
	Kind, Type, Name string
	Address          string
	Declaration      *contract.Declaration // nil unless it is a stage
	Needs            []*Block
	Range            hcl.Range // of its header

	body    *hclsyntax.Body
	forEach hcl.Expression
	labels  []hcl.Range
}

// Sources reads an .hcl file, or those of a folder.
func Sources(path string) (dir string, sources map[string][]byte, err error) {
	const largest = 16 << 20
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, fmt.Errorf("there is no pipeline at %s", path)
	}
	dir, names, sources := filepath.Dir(path), []string{filepath.Base(path)}, map[string][]byte{}
	if info.IsDir() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return "", nil, err
		}
		dir, names = path, nil
		for _, entry := range entries {
			if IsPipelineFile(entry.Name()) && !entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
	} else if !strings.EqualFold(filepath.Ext(path), ".hcl") {
		return "", nil, fmt.Errorf("%s is not an .hcl file; to write a pipeline for a file of data, use baum init", path)
	}
	if len(names) == 0 {
		return "", nil, fmt.Errorf("the folder %s has no .hcl file; baum init DATA writes one", path)
	}
	for _, name := range names {
		name = filepath.Join(dir, name)
		if info, err := os.Stat(name); err == nil && info.Size() > largest {
			return "", nil, fmt.Errorf("%s is larger than the limit of %d bytes; read large values with jsondecode(file(...))", name, largest)
		}
		if sources[name], err = os.ReadFile(name); err != nil {
			return "", nil, err
		}
	}
	return dir, sources, nil
}

// IsPipelineFile reports whether a file in a folder is a part of its pipeline. Files of variables are not.
func IsPipelineFile(name string) bool {
	name = strings.ToLower(filepath.Base(name))
	return strings.HasSuffix(name, ".hcl") && !strings.HasSuffix(name, ".vars.hcl") && name != "vars.hcl" && !strings.HasPrefix(name, ".")
}

// Parse reads the blocks of some files. [Pipeline.Link] then checks them against the stages that there are.
func Parse(dir string, sources map[string][]byte) (*Pipeline, hcl.Diagnostics) {
	p := &Pipeline{Dir: dir, Files: map[string]*hcl.File{}, byAddress: map[string]*Block{}}
	var diagnostics hcl.Diagnostics
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		body, mistakes := p.parseFile(name, sources[name])
		diagnostics = append(diagnostics, mistakes...)
		if body == nil {
			continue
		}
		for _, attribute := range attributesOf(body) {
			diagnostics = append(diagnostics, Mistake(attribute.NameRange, "Argument outside a block", "%q must be inside a block; a named value goes in locals { }.", attribute.Name))
		}
		for _, block := range body.Blocks {
			p.add(block)
		}
	}
	return p, diagnostics
}

func (p *Pipeline) parseFile(name string, source []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	p.Files[name] = &hcl.File{Bytes: source}
	if tooDeep := checkDepth(name, source); tooDeep != nil {
		return nil, tooDeep
	}
	file, diagnostics := hclsyntax.ParseConfig(source, name, hcl.InitialPos)
	p.Files[name] = file
	body, _ := file.Body.(*hclsyntax.Body)
	return body, diagnostics
}

// checkDepth refuses a file that would exhaust the parser's stack.
func checkDepth(name string, source []byte) hcl.Diagnostics {
	const deepest, longestChain = 200, 10000
	tokens, _ := hclsyntax.LexConfig(source, name, hcl.InitialPos)
	depth, chain := 0, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(0, depth-1)
		case hclsyntax.TokenComma, hclsyntax.TokenEqual, hclsyntax.TokenOHeredoc:
			chain = 0
		case hclsyntax.TokenNewline, hclsyntax.TokenComment, hclsyntax.TokenStringLit:
		default:
			chain++
		}
		if depth > deepest || chain > longestChain {
			return hcl.Diagnostics{Mistake(token.Range, "Expression too deep", "Brackets may nest %d deep, and one value may have %d terms.", deepest, longestChain)}
		}
	}
	return nil
}

func attributesOf(body *hclsyntax.Body) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte })
}

func (p *Pipeline) add(block *hclsyntax.Block) {
	b := &Block{Kind: block.Type, Range: block.DefRange(), body: block.Body, labels: block.LabelRanges}
	if count := len(block.Labels); count > 0 {
		b.Type, b.Name = strings.Join(block.Labels[:count-1], " "), block.Labels[count-1]
	}
	switch {
	case b.Kind == "variable":
		b.Kind = Variable
	case b.Kind == "plugin":
		p.Plugins = append(p.Plugins, b)
		return
	case b.Kind == "locals" && len(block.Labels)+len(block.Body.Blocks) == 0:
		for _, attribute := range attributesOf(block.Body) {
			p.Blocks = append(p.Blocks, &Block{
				Kind: Local, Name: attribute.Name, Address: "local." + attribute.Name, Range: attribute.NameRange, labels: []hcl.Range{attribute.NameRange},
				body: &hclsyntax.Body{Attributes: hclsyntax.Attributes{"value": {Name: "value", Expr: attribute.Expr, NameRange: attribute.NameRange}}},
			})
		}
		return
	}
	b.Address = b.Kind + "." + b.Name
	p.Blocks = append(p.Blocks, b)
}

// Find returns the block at an address, or nil.
func (p *Pipeline) Find(address string) *Block { return p.byAddress[address] }

// Addresses lists those of every block.
func (p *Pipeline) Addresses() []string {
	addresses := make([]string, len(p.Blocks))
	for i, b := range p.Blocks {
		addresses[i] = b.Address
	}
	return addresses
}

// Mistake makes an error at a place.
func Mistake(place hcl.Range, summary, detail string, values ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: strings.TrimSpace(fmt.Sprintf(detail, values...)), Subject: &place}
}

// Locate finds the place of an argument, such as initialization.transitions[1], or else of the block.
func (b *Block) Locate(path string) hcl.Range {
	place, body := b.Range, b.body
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' }) {
		if attribute := body.Attributes[name]; attribute != nil {
			return attribute.Expr.Range()
		}
		i := slices.IndexFunc(body.Blocks, func(nested *hclsyntax.Block) bool { return nested.Type == name })
		if i < 0 {
			break
		}
		place, body = body.Blocks[i].DefRange(), body.Blocks[i].Body
	}
	return place
}
