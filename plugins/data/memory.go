package data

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

	"github.com/baum-pipelines/baum/plugins"
)

// Arrays that grow with the data live on the heap up to a budget. Past it they live in files that are mapped into
// memory, so the same code reads both, and gives the same bits.
var memory struct {
	budget, used atomic.Int64

	sync.Mutex
	dir      string
	mappings []mmap.MMap
}

func init() { memory.budget.Store(math.MaxInt64) }

// SetBudget sets how many bytes of data stay on the heap, and the folder that takes the rest.
func SetBudget(bytes int64, dir string) {
	memory.Lock()
	defer memory.Unlock()
	memory.budget.Store(bytes)
	memory.dir = dir
}

// Budget returns what SetBudget set.
func Budget() (bytes int64, dir string) {
	memory.Lock()
	defer memory.Unlock()
	return memory.budget.Load(), memory.dir
}

// Allocate returns zeroed room for an array that grows with the data.
func Allocate[T bool | uint16 | int32 | int64 | float64](count int) []T {
	const small = 1 << 20
	var one T
	size := int64(count) * int64(unsafe.Sizeof(one))
	if size < small {
		return make([]T, count)
	}
	if memory.used.Add(size) <= memory.budget.Load() {
		array := make([]T, count)
		preferLargePages(plugins.Bytes(array))
		runtime.AddCleanup(&array[0], func(size int64) { memory.used.Add(-size) }, size)
		return array
	}
	memory.used.Add(-size)
	mapped, err := spool(size)
	if err != nil {
		panic(plugins.Fault("the data exceeds the memory budget, and cannot be kept on disk: " + err.Error()))
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&mapped[0])), count)
}

func spool(size int64) (mmap.MMap, error) {
	memory.Lock()
	defer memory.Unlock()
	if err := os.MkdirAll(memory.dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(memory.dir, "spool-")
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
	if memory.mappings = append(memory.mappings, mapped); len(memory.mappings) == 1 {
		go keepShedding()
	}
	return mapped, nil
}

// shed hands the mapped pages back to the system, so that only those in use count against the process.
func shed() {
	memory.Lock()
	defer memory.Unlock()
	for _, mapped := range memory.mappings {
		release(mapped)
	}
}

func keepShedding() {
	for range time.Tick(10 * time.Millisecond) {
		shed()
	}
}

func isSpooled(values []float64) bool {
	memory.Lock()
	defer memory.Unlock()
	return slices.ContainsFunc(memory.mappings, func(m mmap.MMap) bool { return unsafe.Pointer(&m[0]) == unsafe.Pointer(unsafe.SliceData(values)) })
}

// Excerpt returns a view in which only some scattered rows may be read. If they are on disk it copies them, since each
// visit would map far more than the row.
func (s *Set) Excerpt(rows []int) *Set {
	if len(rows) == s.Rows() || !isSpooled(s.Values) {
		return s
	}
	view := *s
	view.Index, view.Values, view.Records = Allocate[int32](s.Rows()), nil, nil
	for i, row := range rows {
		view.Index[row], view.Values, view.Records = int32(i), append(view.Values, s.Row(row)...), append(view.Records, int32(s.Record(row)))
		if i%64 == 0 {
			shed()
		}
	}
	return &view
}
