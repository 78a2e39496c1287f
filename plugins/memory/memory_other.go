//go:build !linux

package memory

import "os"

func reserve(file *os.File, size int64) error { return file.Truncate(size) }

// release leaves it to the system to reclaim the pages.
func release([]byte) {}

func preferLargePages([]byte) {}
