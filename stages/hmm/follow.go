package hmm

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/model"
)

// streamFilter returns member k's filter of a stream, if a pipeline needs it to give the same bits. A plain chain's
// own pass gives those, and sooner.
func (h *hmm) streamFilter(k int) filtering.Filter {
	if !h.chains[k].remembers() {
		return nil
	}
	return h.NewFilter(k)
}

// filter gives p(state | the rows so far).
func (h *hmm) filter(ctx context.Context, chunk *model.Chunk, posteriors [][]float64) error {
	f := h.streamFilter(0)
	if f == nil {
		return h.chains[0].process.Filter(ctx, chunk, nil, posteriors)
	}
	return follow(ctx, f, chunk, func(row int, _ float64) {
		for state, p := range f.Posterior() {
			posteriors[state][row] = p
		}
	})
}

// scoreRows gives member k's log p(row | earlier rows), by line.
func (h *hmm) scoreRows(ctx context.Context, k int, chunk *model.Chunk, scores []float64) error {
	f := h.streamFilter(k)
	if f == nil || h.Ends() {
		return h.chains[k].process.Filter(ctx, chunk, scores, nil)
	}
	line := 0
	return follow(ctx, f, chunk, func(_ int, logLikelihood float64) {
		scores[line] = logLikelihood
		line++
	})
}

// Ends implements [filtering.Ender].
func (h *hmm) Ends() bool { return h.chains[0].Final != nil }

func follow(ctx context.Context, f filtering.Filter, chunk *model.Chunk, visit func(row int, logLikelihood float64)) error {
	const rowsBetweenChecks = 1 << 14
	for _, span := range chunk.Spans {
		f.Reset()
		for first := span.First; first < span.End && ctx.Err() == nil; first += rowsBetweenChecks {
			f.Steps(chunk.Data, first, min(span.End, first+rowsBetweenChecks), visit)
		}
	}
	return ctx.Err()
}
