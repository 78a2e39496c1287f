package em

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/parallel"
)

// An Executor runs E-steps. Threads are the default, and a cluster stands behind the same seam.
type Executor interface {
	// Expect adds up the statistics of the step's chunks, in order. It may have them worked out elsewhere, from the
	// task's definition and shape, the step's parameters, and the rows of the chunks.
	Expect(ctx context.Context, step *Step, priors, total []float64) error
}

type executorKey struct{}

// WithExecutor has trainings under the context use an executor.
func WithExecutor(ctx context.Context, e Executor) context.Context {
	return context.WithValue(ctx, executorKey{}, e)
}

func executorOf(ctx context.Context) Executor {
	if e, ok := ctx.Value(executorKey{}).(Executor); ok {
		return e
	}
	return Threads{}
}

// Threads runs E-steps on this machine's cores.
type Threads struct{}

// Expect implements [Executor].
func (Threads) Expect(ctx context.Context, step *Step, priors, total []float64) error {
	return parallel.Sum(ctx, len(step.Chunks), total, func(chunk int, partial []float64) error {
		return step.Expect(ctx, chunk, priors, partial)
	})
}
