//go:build !linux

package memory

import (
	"errors"
	"os"
)

func fallocate(*os.File, int64) error { return errors.ErrUnsupported }

// release leaves it to the system to reclaim the pages.
func release([]byte) {}

func preferLargePages([]byte) {}
