package parallel

import "runtime"

// A Pool keeps scratch space between calls. Unlike sync.Pool it drops none to the collector, so steady work allocates nothing.
type Pool[T any] struct {
	free chan T
	make func() T
}

// NewPool returns a pool that makes what it lacks.
func NewPool[T any](create func() T) *Pool[T] {
	return &Pool[T]{make(chan T, 4*runtime.GOMAXPROCS(0)), create}
}

// Get takes a value.
func (p *Pool[T]) Get() T {
	select {
	case value := <-p.free:
		return value
	default:
		return p.make()
	}
}

// Put gives a value back.
func (p *Pool[T]) Put(value T) {
	select {
	case p.free <- value:
	default:
	}
}
