package train

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// surveys saves a sweep from measuring its data for each model.
var surveys, _ = lru.New[string, survey.Space](64)

// measure returns a copy of a set's space, whose fields the caller may replace.
func measure(ctx context.Context, s *data.Set) (*survey.Space, error) {
	key := trees.Digest(s, trees.Of(s.Features), trees.Of(s.Covariates))
	if space, known := surveys.Get(key); known {
		return &space, nil
	}
	space, err := survey.Measure(ctx, s)
	if err == nil {
		surveys.Add(key, *space)
	}
	return space, err
}
