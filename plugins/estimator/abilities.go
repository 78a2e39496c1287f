package estimator

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A bank or a model may also implement these.
type (
	// An Adapter makes its present parameters the prior for MAP adaptation, worth relevance rows for each density.
	Adapter interface {
		Anchor(relevance float64) error
	}
	// Stateful members have hidden states or components.
	Stateful interface{ States() []string }
	// A Decoder is a model that finds the states of a chunk's rows under its one member.
	Decoder interface {
		Stateful
		// Decode returns the weighted log-probability of the best paths, if it is asked for those.
		Decode(ctx context.Context, chunk *tiling.Chunk, dst *Decoding) (float64, error)
	}
	// A SelfStarting model has one good start, and an E-step too dear for a search. It gets plain steps, since it may
	// prune its passes, and says what tolerance they have by default. It has no ICL.
	SelfStarting interface{ OwnStart() (tolerance float64) }
	// A Discriminant is fitted to labelled rows without EM. Its scores are log-likelihoods up to a term for each
	// row, and member 0 holds all its parameters.
	Discriminant interface {
		Fit(ctx context.Context, d *tiling.Data, memberOf []int) (logLikelihood float64, iterations int, converged bool, err error)
	}
)

// A Decoding receives either the best path or the posteriors, by row of the data set.
type Decoding struct {
	Path       []int64     // [data.Null] for an impossible sequence
	Posteriors [][]float64 // by state; NaN for an impossible sequence
	Filtered   bool        // The posteriors use no later row.
}

// RowShares gives each member's share of the labelled rows, whatever sequences those are in: a [Discriminant]'s priors.
func RowShares(d *tiling.Data, memberOf []int, members int) []float64 {
	rows := *d.Set
	rows.Starts = nil
	return chance.Normalized(rows.ClassWeights(memberOf, members))
}

// Anchor prepares MAP adaptation.
func Anchor(e Estimator, relevance float64) error {
	if adapter, ok := e.(Adapter); ok {
		return adapter.Anchor(relevance)
	}
	return errors.New("this model has no MAP adaptation; leave out relevance")
}

// States lists an estimator's hidden states, if it has any.
func States(e Estimator) []string {
	if stateful, ok := e.(Stateful); ok {
		return stateful.States()
	}
	return nil
}

// NameStates names count states: by the given names, and then by their numbers.
func NameStates(names []string, count int) []string {
	all := slices.Clone(names)
	for number := len(names); len(all) < count; number++ {
		if name := strconv.Itoa(number); !slices.Contains(names, name) {
			all = append(all, name)
		}
	}
	return all
}
