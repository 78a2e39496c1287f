package survey

import "github.com/baum-pipelines/baum/plugins/data"

// countOpenAlphabets weighs each symbol of the features that also take symbols outside their alphabet.
func countOpenAlphabets(s *data.Set) map[string][]float64 {
	counts := map[string][]float64{}
	for d, f := range s.Features {
		if f.Open {
			counts[f.Name] = s.SymbolWeights(d)
		}
	}
	return counts
}
