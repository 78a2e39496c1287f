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

	best    *engine.Stage       // by the first measure; nil if that ranks nothing
	ties    int                 // instances that are as good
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

// rank finds no best among folds, which differ in their data and in nothing else.
func (s *sweep) rank() {
	if len(s.instances) < 2 || len(s.measures) == 0 {
		return
	}
	m := s.measures[0]
	if m.sameData && !s.sharesData() || !m.sameData && len(s.settings()) == 0 {
		return
	}
	values := s.values(m.name)
	finite := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !isFinite(v) })
	best := slices.Max(finite)
	if m.best == "lowest" {
		best = slices.Min(finite)
	}
	s.best = s.instances[slices.Index(values, best)]
	s.ties = len(slices.DeleteFunc(finite, func(v float64) bool { return v != best })) - 1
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

// findWinners takes the instances that a later stage or an output singles out, and those that belong with the best
// instance of the last sweep that tells them apart: a held-out measure comes after the training's own.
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
		if other.best == nil {
			continue
		}
		keys := s.relatedTo(other.best)
		if len(keys) == 0 || len(keys) == len(s.keys) {
			continue
		}
		why := other.measures[0].best + " " + other.measures[0].name
		if other != s {
			why += " in " + other.block.Address
		}
		if other.ties > 0 {
			why += ", tied with " + strconv.Itoa(other.ties) + " more"
		}
		for _, key := range keys {
			s.winners[key] = append(s.winners[key], why)
		}
		return
	}
}

// relatedTo lists the instances from which a stage derives and, unless they have a measure of their own, those that derive from it.
func (s *sweep) relatedTo(stage *engine.Stage) (keys []string) {
	earlier := s.lineage(stage)
	for i, instance := range s.instances {
		if earlier[instance] || len(s.measures) == 0 && s.lineage(instance)[stage] {
			keys = append(keys, s.keys[i])
		}
	}
	return keys
}

// lineage is a stage and all from which it derives.
func (s *sweep) lineage(stage *engine.Stage) map[*engine.Stage]bool {
	seen, waiting := map[*engine.Stage]bool{stage: true}, []*engine.Stage{stage}
	for i := 0; i < len(waiting); i++ {
		for _, r := range trees.Leaves[*trees.Reference](waiting[i].Arguments) {
			if earlier := s.byAddress[r.Address]; earlier != nil && !seen[earlier] {
				seen[earlier] = true
				waiting = append(waiting, earlier)
			}
		}
	}
	return seen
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
	return slices.CompactFunc(winners[:min(mostDrawn, len(winners))], func(a, b *section) bool { return a.Why == b.Why }) // One fold stands for all.
}
