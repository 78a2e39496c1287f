// Package memory owns the arrays that grow with the data. They live on the heap up to a budget. Past it they live in
// files that are mapped into memory, so the same code reads both, and gives the same bits.
package memory

import (
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

var state struct {
	budget, used atomic.Int64

	sync.Mutex
	dir      string
	mappings []mmap.MMap
}

func init() { state.budget.Store(math.MaxInt64) }

// SetBudget sets how many bytes of data stay on the heap, and the folder that takes the rest.
func SetBudget(bytes int64, dir string) {
	state.Lock()
	defer state.Unlock()
	state.budget.Store(bytes)
	state.dir = dir
}

// Budget returns what SetBudget set.
func Budget() (bytes int64, dir string) {
	state.Lock()
	defer state.Unlock()
	return state.budget.Load(), state.dir
}

// Allocate returns zeroed room for an array that grows with the data.
func Allocate[T bool | uint16 | int32 | int64 | float64](count int) []T {
	const small = 1 << 20
	var one T
	size := int64(count) * int64(unsafe.Sizeof(one))
	if size < small {
		return make([]T, count)
	}
	if state.used.Add(size) <= state.budget.Load() {
		array := make([]T, count)
		preferLargePages(trees.Bytes(array))
		runtime.AddCleanup(&array[0], func(size int64) { state.used.Add(-size) }, size)
		return array
	}
	state.used.Add(-size)
	mapped, err := spool(size)
	if err != nil {
		panic(blame.Fault("the data exceeds the memory budget, and cannot be kept on disk: " + err.Error()))
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&mapped[0])), count)
}

func spool(size int64) (mmap.MMap, error) {
	state.Lock()
	defer state.Unlock()
	if err := os.MkdirAll(state.dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(state.dir, "spool-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_ = os.Remove(file.Name()) // The mapping outlives the name. Where it cannot, pruning the cache removes the file.
	if err := reserve(file, size); err != nil {
		return nil, err
	}
	mapped, err := mmap.Map(file, mmap.RDWR, 0)
	if err != nil {
		return nil, err
	}
	if state.mappings = append(state.mappings, mapped); len(state.mappings) == 1 {
		go keepShedding()
	}
	return mapped, nil
}

// Shed hands the mapped pages back to the system, so that only those in use count against the process.
func Shed() {
	state.Lock()
	defer state.Unlock()
	for _, mapped := range state.mappings {
		release(mapped)
	}
}

func keepShedding() {
	for range time.Tick(10 * time.Millisecond) {
		Shed()
	}
}

// IsSpooled reports whether an array that Allocate returned lies in a file.
func IsSpooled(values []float64) bool {
	state.Lock()
	defer state.Unlock()
	return slices.ContainsFunc(state.mappings, func(m mmap.MMap) bool { return unsafe.Pointer(&m[0]) == unsafe.Pointer(unsafe.SliceData(values)) })
}
