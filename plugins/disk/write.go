package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces a file in one step, so that no reader sees a part of it, and makes its folder if need be. It goes
// through symbolic links. A new file follows the umask, and an old one keeps its permissions. A stream is written into.
func Write(path string, write func(io.Writer) error) error {
	if standard := standardStream(path); standard != nil {
		return write(standard)
	}
	if IsStream(path) {
		stream, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(stream), stream.Close())
	}
	return replace(destination(path), write)
}

// WriteBytes is Write for contents that are at hand.
func WriteBytes(path string, contents []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}

// IsStream reports whether what is written to a path cannot be read back: so it is with a pipe, a device, and the file
// that standard output goes to.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular() || standardStream(path) != nil
}

func standardStream(path string) *os.File {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && os.SameFile(info, open) {
			return stream
		}
	}
	return nil
}

func replace(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	switch {
	case err == nil && old.IsDir():
		return errors.New(path + " is a folder")
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), fmt.Sprintf(".baum-%x", rand.Uint64())), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if old != nil {
		_ = draft.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	if err := write(draft); err != nil {
		return err
	}
	if err := errors.Join(draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// destination gives the absolute path that a write would reach through every link, though the file may not exist yet.
func destination(path string) string {
	const mostLinks = 40
	for range mostLinks {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return absolute(resolved)
		}
		dir, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
		if name == "" {
			break
		}
		dir = destination(cmp.Or(dir, "."))
		target, err := os.Readlink(filepath.Join(dir, name))
		if err != nil {
			return filepath.Join(dir, name)
		}
		path = Resolve(dir, target)
	}
	return path
}

// absolute starts from the working folder's real path, since ".." leaves that and not a link to it.
func absolute(resolved string) string {
	working, _ := os.Getwd()
	working, _ = filepath.EvalSymlinks(working)
	return Resolve(working, resolved)
}
