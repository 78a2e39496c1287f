package memory

import (
	"os"

	"golang.org/x/sys/unix"
)

// reserve claims the space at once, so that a full disk is an error here and not a signal later.
func reserve(file *os.File, size int64) error { return unix.Fallocate(int(file.Fd()), 0, 0, size) }

// release is advice: the pages' contents stay in the file.
func release(mapped []byte) { _ = unix.Madvise(mapped, unix.MADV_DONTNEED) }

// preferLargePages is advice that saves most of the page faults in filling an array. Large ones start on a page.
func preferLargePages(array []byte) { _ = unix.Madvise(array, unix.MADV_HUGEPAGE) }
