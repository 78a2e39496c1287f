package report

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// A measure is a result by which instances can be compared.
type measure struct {
	name, best string
	sameData   bool // It is a total over the data, so it ranks only instances that share theirs.
}

// merits lists the measures, the most telling first.
var merits = []measure{
	{"word_error_rate", "lowest", false}, {"accuracy", "highest", false}, {"auc", "highest", false}, {"adjusted_rand", "highest", false},
	{"bic", "lowest", true}, {"icl", "lowest", true}, {"aic", "lowest", true}, {"log_likelihood", "highest", true},
}

// Beyond so many instances, only the winners are drawn.
const mostDrawn = 3

// A sweep is the instances of one block.
type sweep struct {
	block     *schema.Block
	instances []*engine.Stage
	keys      []string
	measures  []measure
	byAddress map[string]*engine.Stage // of the whole run

	best    []string            // the keys that the first measure ranks highest
	winners map[string][]string // why, by key
}

func sweepsOf(blocks [][]*engine.Stage, r *engine.Report) (sweeps []*sweep) {
	byAddress := map[string]*engine.Stage{}
	for _, stage := range r.Stages {
		byAddress[stage.Address] = stage
	}
	for _, instances := range blocks {
		sweeps = append(sweeps, newSweep(instances, byAddress))
	}
	for _, s := range sweeps {
		if len(s.instances) > 1 {
			s.findWinners(sweeps, r)
		}
	}
	return sweeps
}

func newSweep(instances []*engine.Stage, byAddress map[string]*engine.Stage) *sweep {
	s := &sweep{block: instances[0].Block, instances: slices.Clone(instances), byAddress: byAddress, winners: map[string][]string{}}
	slices.SortStableFunc(s.instances, func(a, b *engine.Stage) int { return data.CompareText(a.Address, b.Address) })
	for _, stage := range s.instances {
		key, _ := strconv.Unquote(strings.Trim(strings.TrimPrefix(stage.Address, s.block.Address), "[]"))
		s.keys = append(s.keys, key)
	}
	for _, m := range merits {
		if slices.ContainsFunc(s.values(m.name), isFinite) {
			s.measures = append(s.measures, m)
		}
	}
	s.rank()
	return s
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// values gives a result of each instance, or NaN.
func (s *sweep) values(name string) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, len(s.instances))
	for i, stage := range s.instances {
		results, _ := resultsOf(stage)
		if value, ok := results[name].(float64); ok && succeeded(stage) {
			values[i] = value
		}
	}
	return values
}

func (s *sweep) rank() {
	if len(s.measures) == 0 || s.measures[0].sameData && !s.sharesData() {
		return
	}
	values := s.values(s.measures[0].name)
	finite := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !isFinite(v) })
	best := slices.Max(finite)
	if s.measures[0].best == "lowest" {
		best = slices.Min(finite)
	}
	for i, value := range values {
		if value == best {
			s.best = append(s.best, s.keys[i])
		}
	}
}

func (s *sweep) sharesData() bool {
	var digests []string
	for _, stage := range s.instances {
		if r, ok := stage.Arguments["data"].(*trees.Reference); ok && succeeded(stage) {
			digests = append(digests, r.Digest)
		}
	}
	return len(slices.Compact(digests)) <= 1
}

// findWinners takes the instances that a later stage or an output singles out, and the best by the measure of each
// sweep that has the same keys and is part of the same experiment.
func (s *sweep) findWinners(sweeps []*sweep, r *engine.Report) {
	for _, other := range sweeps {
		if len(other.instances) == 1 {
			s.mark(s.usedBy(other.instances[0]), "used by "+other.instances[0].Address)
		}
	}
	for _, name := range r.OutputNames {
		var named []string
		for _, text := range trees.Leaves[string](trees.Plain(r.Outputs[name])) {
			if slices.Contains(s.keys, text) && !slices.Contains(named, text) {
				named = append(named, text)
			}
		}
		s.mark(named, "output "+name)
	}
	for _, other := range slices.Backward(sweeps) {
		judges := other == s || follows(other.block, s.block) || len(s.measures) == 0 && len(s.winners) == 0 && follows(s.block, other.block)
		if !judges || other.best == nil || !slices.Equal(other.keys, s.keys) {
			continue
		}
		why := other.measures[0].best + " " + other.measures[0].name
		if other != s {
			why += " in " + other.block.Address
		}
		for _, key := range other.best {
			s.winners[key] = append(s.winners[key], why)
		}
		return // The last judge has the say: a held-out measure comes after the training's own.
	}
}

// follows reports whether a block depends on another.
func follows(later, earlier *schema.Block) bool {
	seen, waiting := map[*schema.Block]bool{}, []*schema.Block{later}
	for i := 0; i < len(waiting); i++ {
		for _, need := range waiting[i].Needs {
			if !seen[need] {
				seen[need] = true
				waiting = append(waiting, need)
			}
		}
	}
	return seen[earlier]
}

// mark notes a choice among the instances. To take all of them, or many, is no choice.
func (s *sweep) mark(keys []string, why string) {
	if len(keys) > mostDrawn || len(keys) == len(s.keys) {
		return
	}
	for _, key := range keys {
		s.winners[key] = append(s.winners[key], why)
	}
}

func (s *sweep) usedBy(stage *engine.Stage) (keys []string) {
	for _, r := range trees.Leaves[*trees.Reference](stage.Arguments) {
		if i := slices.Index(s.instances, s.byAddress[r.Address]); i >= 0 {
			keys = append(keys, s.keys[i])
		}
	}
	return keys
}

// drawn gives a section to each winner, or else to the first instance. A short sweep has them all, the winners first.
func (s *sweep) drawn() []*section {
	var winners, others []*section
	for i, stage := range s.instances {
		one := &section{Title: stage.Address, stage: stage}
		switch why := s.winners[s.keys[i]]; {
		case !succeeded(stage):
		case why != nil:
			one.Why = "★ " + strings.Join(why, "; ")
			winners = append(winners, one)
		default:
			others = append(others, one)
		}
	}
	switch {
	case len(s.instances) <= mostDrawn:
		return append(winners, others...)
	case winners == nil && others != nil:
		others[0].Why = "the first of " + strconv.Itoa(len(s.instances)) + " instances"
		return others[:1]
	}
	slices.SortStableFunc(winners, func(a, b *section) int { return strings.Count(b.Why, ";") - strings.Count(a.Why, ";") })
	return winners[:min(mostDrawn, len(winners))]
}
