// Package parallel owns how work is spread over cores without changing its result.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/baum-pipelines/baum/plugins/blame"
)

// Each calls work for 0 to count−1 on every core. It returns the error of the lowest index that failed; a panic is
// such an error.
func Each(ctx context.Context, count int, work func(i int) error) error {
	return EachOn(ctx, runtime.GOMAXPROCS(0), count, work)
}

// EachOn is Each on a given number of goroutines.
func EachOn(ctx context.Context, goroutines, count int, work func(i int) error) error {
	var (
		next     atomic.Int64
		mutex    sync.Mutex
		failedAt = count
		failure  error
		group    sync.WaitGroup
	)
	drain := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			if err := attempt(ctx, i, work); err != nil {
				next.Store(int64(count))
				mutex.Lock()
				if i < failedAt {
					failedAt, failure = i, err
				}
				mutex.Unlock()
			}
		}
	}
	for range min(count, goroutines) - 1 {
		group.Go(drain)
	}
	drain()
	group.Wait()
	return failure
}

func attempt(ctx context.Context, i int, work func(int) error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = blame.Recovered(fault)
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	return work(i)
}

// Ranges calls work on consecutive ranges of at most size that cover 0 to count−1.
func Ranges(ctx context.Context, count, size int, work func(first, end int) error) error {
	return Each(ctx, (count+size-1)/size, func(i int) error { return work(i*size, min(count, (i+1)*size)) })
}

// Ordered makes count values on every core, and hands them to use one at a time, in order.
func Ordered[T any](ctx context.Context, count int, produce func(i int) (T, error), use func(T) error) error {
	var (
		mutex   sync.Mutex
		waiting = map[int]T{}
		turn    int
	)
	return Each(ctx, count, func(i int) error {
		value, err := produce(i)
		if err != nil {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		waiting[i] = value
		for value, ready := waiting[turn]; ready; value, ready = waiting[turn] {
			delete(waiting, turn)
			if err := use(value); err != nil {
				return err
			}
			turn++
		}
		return nil
	})
}

var partials sync.Pool

// Sum adds to total what work adds to a zeroed partial, for each index in order.
func Sum(ctx context.Context, count int, total []float64, work func(i int, partial []float64) error) error {
	return Ordered(ctx, count, func(i int) (*[]float64, error) {
		partial, _ := partials.Get().(*[]float64)
		if partial == nil || cap(*partial) < len(total) {
			partial = new(make([]float64, len(total)))
		}
		*partial = (*partial)[:len(total)]
		clear(*partial)
		return partial, work(i, *partial)
	}, func(partial *[]float64) error {
		for i, v := range *partial {
			total[i] += v
		}
		partials.Put(partial)
		return nil
	})
}
