package transform

import (
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// RowLength gives the samples from one row to the next, and the samples in a second. Both are 0 unless the rows come
// from sound.
func RowLength(s *data.Set) (samples int64, rate float64) {
	if s.Rate > 0 {
		return 1, s.Rate
	}
	for _, step := range s.Lineage {
		var c cepstrum
		if step.Type == MFCC.Type && trees.Bind(step.Parameters, &c) == nil {
			return int64(c.hop()), c.Rate
		}
	}
	return 0, 0
}
