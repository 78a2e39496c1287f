package parallel

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestRangesCoverEachIndexOnce(t *testing.T) {
	visits := make([]int, 1001)
	err := Ranges(t.Context(), len(visits), 64, func(first, end int) error {
		for i := first; i < end; i++ {
			visits[i]++
		}
		return nil
	})
	if err != nil || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Error(err, visits)
	}
}

func TestTheLowestFailureWinsThoughItComesLast(t *testing.T) {
	low, high := errors.New("low"), errors.New("high")
	failing := make(chan struct{})
	err := EachOn(t.Context(), 2, 2, func(i int) error {
		if i == 0 {
			<-failing
			return low
		}
		close(failing)
		return high
	})
	if !errors.Is(err, low) {
		t.Error(err)
	}
}

func TestAPanicAndAnInterruptAreErrors(t *testing.T) {
	if err := Each(t.Context(), 8, func(int) error { panic("out of luck") }); err == nil || !strings.Contains(err.Error(), "out of luck") {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Each(ctx, 8, func(int) error { return errors.New("it ran") }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestSumAddsInOrderThoughTheFirstTermComesLast(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	terms := []float64{1e16, 1, 1, 0} // Each 1 is lost to 1e16, but not the two together.
	lastBegan := make(chan struct{})
	total := []float64{0}
	err := Sum(t.Context(), len(terms), total, func(i int, partial []float64) error {
		switch i {
		case 0:
			<-lastBegan
		case len(terms) - 1:
			close(lastBegan)
		}
		partial[0] += terms[i]
		return nil
	})
	if err != nil || total[0] != 1e16 {
		t.Error(total, err)
	}
}

func TestAPoolGivesBackWhatItGot(t *testing.T) {
	pool := NewPool(func() *int { return new(int) })
	first := pool.Get()
	pool.Put(first)
	runtime.GC()
	if pool.Get() != first || pool.Get() == first {
		t.Error("want the same value once, and then a new one")
	}
}
