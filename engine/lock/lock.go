// Package lock owns the lock file: the record, to be committed, of what a run read and found.
package lock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
)

const version = 1

// A File is a lock file.
type File struct {
	Version      int               `json:"version"`
	Architecture string            `json:"architecture"`
	Plugins      map[string]string `json:"plugins,omitempty"` // each one's SHA-256
	Outputs      map[string]any    `json:"outputs"`
	Stages       map[string]Stage  `json:"stages"`
}

// A Stage is one stage's record.
type Stage struct {
	Type      string            `json:"type,omitempty"`
	Arguments map[string]string `json:"arguments,omitempty"` // short values as they are, and others as digests
	Inputs    string            `json:"inputs,omitempty"`    // the digest of the files read
	Digest    string            `json:"digest"`
}

// PathFor returns the lock file of a pipeline: baum.lock for a folder or its main.hcl, and name.lock for name.hcl.
func PathFor(pipeline string) string {
	if info, err := os.Stat(pipeline); err == nil && info.IsDir() {
		return filepath.Join(pipeline, "baum.lock")
	}
	if filepath.Base(pipeline) == "main.hcl" {
		return filepath.Join(filepath.Dir(pipeline), "baum.lock")
	}
	return strings.TrimSuffix(pipeline, filepath.Ext(pipeline)) + ".lock"
}

// ErrNewer marks a lock file that this baum must not read or replace.
var ErrNewer = errors.New("upgrade baum")

// Read reads a lock file.
func Read(path string) (*File, error) {
	if disk.IsStream(path) {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads a lock file's text.
func Parse(name string, text []byte) (*File, error) {
	f := new(File)
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), f)
	switch {
	case f.Version > version:
		return nil, fmt.Errorf("%s has format version %d, and this baum reads up to %d: %w", name, f.Version, version, ErrNewer)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, or has a merge conflict: %w", name, err)
	case f.Version < 1:
		return nil, fmt.Errorf("%s is not a baum lock file", name)
	}
	return f, nil
}

// Write replaces a lock file, unless it would not change.
func (f *File) Write(path string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	f.Version = version
	if err := encoder.Encode(f); err != nil {
		return err
	}
	if !disk.IsStream(path) {
		if old, _ := os.ReadFile(path); bytes.Equal(old, text.Bytes()) {
			return nil
		}
	}
	return disk.WriteBytes(path, text.Bytes())
}

// Summarize gives arguments as a stage's record keeps them.
func Summarize(arguments map[string]any) map[string]string {
	const longest = 60
	summary := map[string]string{}
	for name, tree := range arguments {
		if nested, ok := tree.(map[string]any); ok && len(nested) <= 8 {
			for inner, text := range Summarize(nested) {
				summary[name+"."+inner] = text
			}
			continue
		}
		text := "#" + trees.Digest(tree)[:12]
		if _, isRule := tree.(trees.Rule); !isRule && len(trees.Leaves[*trees.Reference](tree)) == 0 {
			if encoded, _ := json.Marshal(trees.Plain(tree)); len(encoded) <= longest {
				text = string(encoded)
			}
		}
		summary[name] = text
	}
	return summary
}

// Changes says how a stage's arguments and files differ from a record's.
func (s Stage) Changes(old Stage) []string {
	var changes []string
	if s.Type != old.Type {
		return []string{fmt.Sprintf("type: %s → %s", old.Type, s.Type)}
	}
	if s.Inputs != old.Inputs {
		changes = append(changes, "its files changed")
	}
	for _, name := range keysOf(old.Arguments, s.Arguments) {
		switch before, after := old.Arguments[name], s.Arguments[name]; {
		case before == after:
		case strings.HasPrefix(before, "#") || strings.HasPrefix(after, "#") || name == "seed":
			changes = append(changes, name+" changed")
		default:
			changes = append(changes, fmt.Sprintf("%s: %s → %s", name, orNull(before), orNull(after)))
		}
	}
	return changes
}

func orNull(text string) string {
	if text == "" {
		return "null"
	}
	return text
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// A Difference is one value that two sets of outputs do not share.
type Difference struct {
	Name string `json:"name"`
	Old  any    `json:"old"`
	New  any    `json:"new"`
}

// Compare lists the values that differ. Numbers may differ by a share of the larger one, or of 1.
func Compare(before, after map[string]any, tolerance float64) []Difference {
	differences := []Difference{}
	var compare func(name string, a, b any)
	compare = func(name string, a, b any) {
		objectA, isObjectA := a.(map[string]any)
		objectB, isObjectB := b.(map[string]any)
		itemsA, isListA := trees.Items(a)
		itemsB, isListB := trees.Items(b)
		numberA, isNumberA := a.(float64)
		numberB, isNumberB := b.(float64)
		switch {
		case isObjectA && isObjectB:
			for _, key := range keysOf(objectA, objectB) {
				compare(strings.TrimPrefix(name+"."+key, "."), objectA[key], objectB[key])
			}
		case isListA && isListB && len(itemsA) == len(itemsB):
			for i := range itemsA {
				compare(fmt.Sprintf("%s[%d]", name, i), itemsA[i], itemsB[i])
			}
		case isNumberA && isNumberB && math.Abs(numberA-numberB) <= tolerance*max(1, math.Abs(numberA), math.Abs(numberB)):
		case isObjectA || isListA || a != b:
			differences = append(differences, Difference{name, a, b})
		}
	}
	compare("", before, after)
	return differences
}
