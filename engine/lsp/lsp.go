// Package lsp owns the language server. All that it knows of blocks comes from their declarations.
package lsp

import (
	"context"
	"maps"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/tliron/glsp"
	protocol "github.com/tliron/glsp/protocol_3_16"
	"github.com/tliron/glsp/server"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/schema"
)

type session struct {
	registry contract.Registry
	mutex    sync.Mutex
	open     map[string]document // by path
}

// A document is one that the editor has open.
type document struct {
	uri  string
	text []byte
}

// Serve serves an editor over standard input and output.
func Serve(registry contract.Registry, version string) error {
	s := &session{registry: registry, open: map[string]document{}}
	handler := &protocol.Handler{
		Initialized: func(*glsp.Context, *protocol.InitializedParams) error { return nil },
		Shutdown:    func(*glsp.Context) error { return nil },
		TextDocumentDidOpen: func(c *glsp.Context, p *protocol.DidOpenTextDocumentParams) error {
			s.change(c, p.TextDocument.URI, []byte(p.TextDocument.Text))
			return nil
		},
		TextDocumentDidChange: func(c *glsp.Context, p *protocol.DidChangeTextDocumentParams) error {
			for _, change := range p.ContentChanges {
				if whole, ok := change.(protocol.TextDocumentContentChangeEventWhole); ok {
					s.change(c, p.TextDocument.URI, []byte(whole.Text))
				}
			}
			return nil
		},
		TextDocumentDidClose: func(c *glsp.Context, p *protocol.DidCloseTextDocumentParams) error {
			s.change(c, p.TextDocument.URI, nil)
			return nil
		},
		TextDocumentCompletion: func(_ *glsp.Context, p *protocol.CompletionParams) (any, error) {
			return s.cursor(p.TextDocumentPositionParams).complete(), nil
		},
		TextDocumentHover: func(_ *glsp.Context, p *protocol.HoverParams) (*protocol.Hover, error) {
			return s.cursor(p.TextDocumentPositionParams).hover(), nil
		},
		TextDocumentDefinition: func(_ *glsp.Context, p *protocol.DefinitionParams) (any, error) {
			return s.cursor(p.TextDocumentPositionParams).definition(s.uriOf), nil
		},
		TextDocumentFormatting: s.format,
	}
	handler.Initialize = func(*glsp.Context, *protocol.InitializeParams) (any, error) {
		capabilities := handler.CreateServerCapabilities()
		capabilities.TextDocumentSync = protocol.TextDocumentSyncKindFull
		capabilities.CompletionProvider.TriggerCharacters = []string{".", `"`}
		return protocol.InitializeResult{Capabilities: capabilities, ServerInfo: &protocol.InitializeResultServerInfo{Name: "baum", Version: &version}}, nil
	}
	return server.NewServer(handler, "baum", false).RunStdio()
}

// folder returns the texts of the pipeline files beside one, as the editor has them.
func (s *session) folder(path string) map[string][]byte {
	sources := map[string][]byte{}
	if isLocal(path) {
		_, saved, _ := schema.Sources(filepath.Dir(path)) // There may be none yet.
		maps.Copy(sources, saved)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for other, d := range s.open {
		if other == path || together(other, path) {
			sources[other] = d.text
		}
	}
	return sources
}

func (s *session) change(c *glsp.Context, uri string, text []byte) {
	path := pathOf(uri)
	s.mutex.Lock()
	s.open[path] = document{uri, text}
	if text == nil {
		delete(s.open, path)
	}
	open := maps.Clone(s.open)
	s.mutex.Unlock()
	if text == nil {
		c.Notify(protocol.ServerTextDocumentPublishDiagnostics, protocol.PublishDiagnosticsParams{URI: uri, Diagnostics: []protocol.Diagnostic{}})
	}
	for other, d := range open {
		if together(other, path) {
			c.Notify(protocol.ServerTextDocumentPublishDiagnostics, protocol.PublishDiagnosticsParams{URI: d.uri, Diagnostics: s.diagnose(other)})
		}
	}
}

// diagnose takes a file as a part of its folder's pipeline, unless it makes more sense on its own.
func (s *session) diagnose(path string) []protocol.Diagnostic {
	sources := s.folder(path)
	found := s.mistakes(path, sources)
	if len(found) > 0 && len(sources) > 1 {
		if alone := s.mistakes(path, map[string][]byte{path: sources[path]}); len(alone) < len(found) {
			return alone
		}
	}
	return found
}

func (s *session) mistakes(path string, sources map[string][]byte) []protocol.Diagnostic {
	job, diagnostics := engine.Load(context.Background(), s.registry, engine.Options{Path: filepath.Dir(path), Sources: sources, Static: true})
	found := []protocol.Diagnostic{}
	for _, d := range diagnostics {
		// A type that is unknown here may be a plugin's, and opening a file must not start a program.
		if d.Subject != nil && d.Subject.Filename == path && (job.Pipeline.Plugins == nil || !strings.HasPrefix(d.Summary, "Unknown type")) {
			found = append(found, protocol.Diagnostic{
				Range: rangeOf(sources[path], *d.Subject), Severity: new(protocol.DiagnosticSeverityError), Source: new("baum"), Message: d.Summary + ": " + d.Detail,
			})
		}
	}
	return found
}

func (s *session) format(_ *glsp.Context, p *protocol.DocumentFormattingParams) ([]protocol.TextEdit, error) {
	path := pathOf(p.TextDocument.URI)
	text := s.folder(path)[path]
	if _, diagnostics := schema.Parse("", map[string][]byte{path: text}); diagnostics.HasErrors() {
		return nil, nil
	}
	return []protocol.TextEdit{{Range: rangeOf(text, hcl.Range{End: hcl.Pos{Byte: len(text)}}), NewText: string(hclwrite.Format(text))}}, nil
}
