package lsp

import (
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/baum-pipelines/baum/schema"
)

// pathOf gives the path of a file on this machine. Any other document, such as one that is untitled, of an older
// revision or on another host, goes by its URI, so that it is never taken for the local file of the same path.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" || parsed.Path == "" {
		return uri
	}
	if parsed.Host != "" && !strings.EqualFold(parsed.Host, "localhost") {
		if runtime.GOOS == "windows" {
			return filepath.FromSlash("//" + parsed.Host + parsed.Path)
		}
		return uri
	}
	if drive := strings.TrimPrefix(parsed.Path, "/"); filepath.VolumeName(drive) != "" {
		return filepath.FromSlash(drive)
	}
	return filepath.FromSlash(parsed.Path)
}

func isLocal(path string) bool { return filepath.IsAbs(path) }

// uriOf names an open document as the editor does.
func (s *session) uriOf(path string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if d, isOpen := s.open[path]; isOpen {
		return d.uri
	}
	host, slashed := "", filepath.ToSlash(path)
	if share, isShared := strings.CutPrefix(slashed, "//"); isShared {
		host, slashed, _ = strings.Cut(share, "/")
	}
	return (&url.URL{Scheme: "file", Host: host, Path: "/" + strings.TrimPrefix(slashed, "/")}).String()
}

// together reports whether one document is a part of the pipeline of another. An untitled one stands alone.
func together(part, other string) bool {
	if part == other && !isLocal(part) && filepath.Ext(part) == "" {
		return true
	}
	return filepath.Dir(part) == filepath.Dir(other) && schema.IsPipelineFile(part)
}
