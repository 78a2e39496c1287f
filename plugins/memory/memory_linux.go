package memory

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func fallocate(file *os.File, size int64) error {
	for {
		if err := unix.Fallocate(int(file.Fd()), 0, 0, size); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// release is advice: the pages' contents stay in the file.
func release(mapped []byte) { _ = unix.Madvise(mapped, unix.MADV_DONTNEED) }

// preferLargePages is advice that saves most of the page faults in filling an array. Large ones start on a page.
func preferLargePages(array []byte) { _ = unix.Madvise(array, unix.MADV_HUGEPAGE) }
