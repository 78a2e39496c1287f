package disk

import (
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Write replaces a file in one step, so that no reader sees a part of it.
func Write(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	_, absent := os.Stat(path)
	from, to := io.Pipe()
	defer from.Close()
	go func() { to.CloseWithError(write(to)) }()
	if err := atomic.WriteFile(path, from); err != nil || absent == nil {
		return err
	}
	return os.Chmod(path, 0o644) // The library makes new files private.
}
