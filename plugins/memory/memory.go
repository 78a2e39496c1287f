// Package memory owns the arrays that grow with the data. They live on the heap up to a budget. Past it they live in
// files that are mapped into memory, so the same code reads both, and gives the same bits.
//
// The collector frees the first kind. It cannot see the second, so an [Owner] does.
package memory

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

var (
	budget, onHeap atomic.Int64

	mutex    sync.Mutex // guards the rest, and every owner
	folder   string
	mappings = map[*byte]*mapping{} // by first byte
	open     = map[*Owner]bool{}
)

func init() { budget.Store(math.MaxInt64) }

// SetBudget sets how many bytes of data stay on the heap, and the folder that takes the rest.
func SetBudget(bytes int64, dir string) {
	mutex.Lock()
	defer mutex.Unlock()
	budget.Store(bytes)
	folder = dir
}

// Budget returns what SetBudget set.
func Budget() (bytes int64, dir string) {
	mutex.Lock()
	defer mutex.Unlock()
	return budget.Load(), folder
}

// Allocate returns zeroed room for an array that grows with the data. It lasts as long as the stage that asked for it,
// or as that stage's data set or table. Code that keeps one for longer allocates it within [Forever].
func Allocate[T bool | uint16 | int32 | int64 | float64](count int) []T {
	const small = 1 << 20
	var one T
	size := int64(count) * int64(unsafe.Sizeof(one))
	if size <= min(small-1, budget.Load()) {
		return make([]T, count)
	}
	if onHeap.Add(size) <= budget.Load() {
		array := make([]T, count)
		preferLargePages(trees.Bytes(array))
		runtime.AddCleanup(&array[0], func(size int64) { onHeap.Add(-size) }, size)
		return array
	}
	onHeap.Add(-size)
	mapped, err := spool(size)
	if err != nil {
		panic(blame.Fault("the data exceeds the memory budget, and cannot be kept on disk: " + err.Error()))
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&mapped[0])), count)
}
