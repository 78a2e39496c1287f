// Package cache owns the content-addressed store of results, checkpoints and the digests of files.
//
// An item carries its own checksum, and one that fails it counts as absent. So a killed run, a full disk or two runs
// at once can only cost time, and the store needs no lock.
package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Store keeps bytes by name.
type Store interface {
	Get(ctx context.Context, name string) ([]byte, error)
	Put(ctx context.Context, name string, contents []byte) error
	Delete(ctx context.Context, name string) error
}

// A Cache keeps values in a store. Without a store it keeps nothing.
type Cache struct{ Store Store }

// Get reads a value, and reports whether there was a sound one.
func (c Cache) Get(ctx context.Context, name string, dst any) bool {
	return c.Store != nil && c.Read(ctx, name, dst) == nil
}

// Read is Get for a value that must be there.
func (c Cache) Read(ctx context.Context, name string, dst any) error {
	contents, err := c.Store.Get(ctx, name)
	if err != nil {
		return err
	}
	checksum, encoded, _ := bytes.Cut(contents, []byte("\n"))
	if string(checksum) != checksumOf(name, encoded) {
		return errors.New(name + " is damaged")
	}
	return trees.Decode(encoded, dst)
}

func checksumOf(name string, encoded []byte) string {
	return trees.Digest(name, trees.DigestOf(encoded))
}

// Put writes a value.
func (c Cache) Put(ctx context.Context, name string, value any) error {
	if c.Store == nil {
		return nil
	}
	encoded, err := trees.Encode(value)
	if err != nil {
		return err
	}
	return c.Store.Put(ctx, name, append([]byte(checksumOf(name, encoded)+"\n"), encoded...))
}

// Delete drops a value. Failing to costs only space.
func (c Cache) Delete(ctx context.Context, name string) {
	if c.Store != nil {
		_ = c.Store.Delete(ctx, name)
	}
}

// The folders of a store.
const (
	Results     = "results/"
	Checkpoints = "checkpoints/"
	Spool       = "spool/"
	files       = "files/"
)

// Dir is a store in a folder.
type Dir string

// Get implements [Store]. It marks the item as used, for pruning.
func (d Dir) Get(_ context.Context, name string) ([]byte, error) {
	path := filepath.Join(string(d), name)
	contents, err := os.ReadFile(path)
	if err == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
	return contents, err
}

// Put implements [Store]. An item is replaced in one step, so a kill cannot cost the checkpoint before the last.
func (d Dir) Put(_ context.Context, name string, contents []byte) error {
	path := filepath.Join(string(d), name)
	draft := fmt.Sprint(path, "-", rand.Uint64())
	err := os.WriteFile(draft, contents, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = d.makeFolder(filepath.Dir(path)); err == nil {
			err = os.WriteFile(draft, contents, 0o666)
		}
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

func (d Dir) makeFolder(folder string) error {
	_, absent := os.Stat(string(d))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if absent != nil {
		_ = os.WriteFile(filepath.Join(string(d), ".gitignore"), []byte("*\n"), 0o666)
	}
	return nil
}

// Delete implements [Store].
func (d Dir) Delete(_ context.Context, name string) error {
	return os.Remove(filepath.Join(string(d), name))
}

// An Item is one file of the store.
type Item struct {
	Name string
	Size int64
	Used time.Time
}

// Items lists what the store has written, and nothing else that its folder may hold.
func (d Dir) Items() []Item {
	var items []Item
	for _, folder := range []string{Results, Checkpoints, Spool, files} {
		entries, _ := os.ReadDir(filepath.Join(string(d), folder)) // An absent folder is an empty one.
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && ownName.MatchString(entry.Name()) {
				items = append(items, Item{folder + entry.Name(), info.Size(), info.ModTime()})
			}
		}
	}
	return items
}

var ownName = regexp.MustCompile(`^([0-9a-f]{32}|spool)(-\d+)?$`)

// Quiet is a folder that can be looked at without marking anything as used.
type Quiet struct{ Dir }

// Get implements [Store].
func (q Quiet) Get(_ context.Context, name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(q.Dir), name))
}
