// Package disk owns how a user's files are found and written.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fvbommel/sortorder"

	"github.com/baum-pipelines/baum/plugins/blame"
)

// A File is one input of a stage.
type File struct {
	Path string // to open
	Name string // below the folder that the pipeline names, with forward slashes
}

// Resolve makes a path relative to a pipeline's folder.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Find expands a file, a glob or a folder, in natural order: part-2 comes before part-10. A folder gives the
// files below it that have one of the extensions or, if none does, those that have none. Names that start with "."
// or "_" are hidden, unless the path spells that out.
func Find(dir, path string, extensions ...string) ([]File, error) {
	whole := Resolve(dir, path)
	info, err := os.Stat(whole)
	if err == nil && !info.IsDir() {
		return []File{{whole, filepath.Base(whole)}}, nil
	}
	root, pattern, isFolder := whole, "**", err == nil
	if !isFolder {
		root, pattern = doublestar.SplitPattern(filepath.ToSlash(path))
		root = Resolve(dir, root)
	}
	names, err := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, blame.Invalid("path", "%q cannot be searched: %v", path, err)
	}
	if !isHidden(pattern) {
		names = slices.DeleteFunc(names, isHidden)
	}
	if isFolder {
		names = withExtension(names, extensions)
	}
	if len(names) == 0 {
		return nil, noFiles(path, whole, isFolder, extensions)
	}
	sort.Sort(sortorder.Natural(names))
	files := make([]File, len(names))
	for i, name := range names {
		files[i] = File{filepath.Join(root, name), name}
	}
	return files, nil
}

// One finds the one file that an argument other than path names.
func One(dir, path string) (File, error) {
	if info, err := os.Stat(Resolve(dir, path)); err == nil && info.IsDir() {
		return File{}, fmt.Errorf("%q is a folder", path)
	}
	files, err := Find(dir, path)
	if mistake, ok := errors.AsType[*blame.ArgumentError](err); ok {
		return File{}, errors.New(mistake.Problem)
	}
	if len(files) != 1 {
		return File{}, fmt.Errorf("%q matches %d files, not one", path, len(files))
	}
	return files[0], nil
}

func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=")
	})
}

func withExtension(names, extensions []string) []string {
	var marked, bare []string
	for _, name := range names {
		if slices.ContainsFunc(extensions, func(e string) bool { return strings.HasSuffix(strings.ToLower(name), e) }) {
			marked = append(marked, name)
		} else if filepath.Ext(name) == "" {
			bare = append(bare, name)
		}
	}
	if len(marked) > 0 {
		return marked
	}
	return bare
}

func noFiles(path, whole string, isFolder bool, extensions []string) error {
	if isFolder {
		return blame.Invalid("path", "%q is a folder with no file that ends in %s", path, blame.Some(extensions))
	}
	if _, err := os.Stat(path); err == nil {
		return blame.Invalid("path", "%q matches no file, since paths start at the pipeline's folder; give it from there, or in full", path)
	}
	var neighbours []string
	entries, _ := os.ReadDir(filepath.Dir(whole)) // Only for the suggestion.
	for _, entry := range entries {
		if !isHidden(entry.Name()) {
			neighbours = append(neighbours, entry.Name())
		}
	}
	return blame.Invalid("path", "%q matches no file.%s", path, blame.Suggest(filepath.Base(whole), neighbours))
}
