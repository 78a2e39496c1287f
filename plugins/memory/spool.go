package memory

import (
	"errors"
	"os"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// A mapping is an array in a file.
type mapping struct {
	bytes  mmap.MMap
	owners int
}

// spool maps a new file, which belongs to every open owner.
func spool(size int64) ([]byte, error) {
	_, dir := Budget()
	bytes, err := mapFile(dir, size)
	if err != nil {
		return nil, err
	}
	mutex.Lock()
	defer mutex.Unlock()
	m := &mapping{bytes: bytes}
	mappings[&bytes[0]] = m
	for owner := range open {
		owner.take(m)
	}
	if !shedding {
		shedding = true
		go keepShedding()
	}
	return bytes, nil
}

func mapFile(dir string, size int64) (mmap.MMap, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "spool-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_ = os.Remove(file.Name()) // The mapping outlives the name. Where it cannot, pruning the cache removes the file.
	if err := reserve(file, size, fallocate); err != nil {
		return nil, err
	}
	return mmap.Map(file, mmap.RDWR, 0)
}

// reserve claims the space at once, so that a full disk is an error here and not a signal later. A file system that
// has no call for that, such as NFS before version 4.2, gets zeros.
func reserve(file *os.File, size int64, claim func(*os.File, int64) error) error {
	if err := claim(file, size); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	zeros := make([]byte, min(size, 1<<20))
	for left := size; left > 0; left -= int64(len(zeros)) {
		if _, err := file.Write(zeros[:min(left, int64(len(zeros)))]); err != nil {
			return err
		}
	}
	return file.Sync() // A server may report a lack of space no sooner.
}

// Shed hands the mapped pages back to the system, so that only those in use count against the process.
func Shed() {
	mutex.Lock()
	defer mutex.Unlock()
	for _, m := range mappings {
		release(m.bytes)
	}
}

var shedding bool // guarded by mutex

// keepShedding ends once nothing is mapped.
func keepShedding() {
	for going := true; going; {
		time.Sleep(10 * time.Millisecond)
		Shed()
		mutex.Lock()
		going = len(mappings) > 0
		shedding = going
		mutex.Unlock()
	}
}

// IsSpooled reports whether an array that Allocate returned lies in a file.
func IsSpooled(values []float64) bool {
	mutex.Lock()
	defer mutex.Unlock()
	return mappings[unsafe.SliceData(trees.Bytes(values))] != nil
}

// Spooled counts the bytes that lie in files.
func Spooled() (bytes int) {
	mutex.Lock()
	defer mutex.Unlock()
	for _, m := range mappings {
		bytes += len(m.bytes)
	}
	return bytes
}
