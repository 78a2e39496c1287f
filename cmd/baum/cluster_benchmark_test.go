//go:build servers

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/engine"
)

const thorough = `
model "gmm" "searched" { components = 12 }
train "searched" {
  model = model.searched
  data  = sample.rows
  em { effort = "thorough" }
}`

// BenchmarkCluster gives the figures of docs/cluster.md. Every process has one core.
func BenchmarkCluster(b *testing.B) {
	dir, c := b.TempDir(), startCluster(b)
	const block = "{\n components = var.components\n initialization { method = \"random\" }\n}"
	sized := strings.NewReplacer("{ components = 5 }", block, "restarts       = 2", "").Replace(experiment)
	write(b, dir, "main.hcl", sized+thorough+"\n"+`variable "components" { default = 2 }`)
	seconds := func(program, target, flags string) float64 {
		r := succeed(b, dir, program, append([]string{"run", "--no-cache", "--jobs", "1", "--target", target}, strings.Fields(flags)...)...)
		return r.Stages[slices.IndexFunc(r.Stages, func(s *engine.Stage) bool { return s.Address == target })].Seconds
	}
	// An iteration is timed as the difference between a short training and a longer one.
	iteration := func(program, flags string, more int) float64 {
		training := func(iterations int) float64 {
			return seconds(program, "train.m", fmt.Sprint(flags, " --var iterations=", iterations))
		}
		if program == c.executable {
			training(0) // This loads the workers.
		}
		return (training(1+more) - training(1)) / float64(more)
	}
	const heavy, light, few = "--var rows=1000000 --var components=1000", "--var rows=4096 --split-above 0s", "--var rows=5000"
	for b.Loop() {
		b.ReportMetric(iteration("baum", heavy, 3), "s/iteration-local")
		b.ReportMetric(seconds("baum", "train.searched", few), "s/search-local")
		first := startWorker(b, c.executable)
		b.ReportMetric(iteration(c.executable, heavy+" --split-above 100ms", 3), "s/iteration-one-worker")
		second := startWorker(b, c.executable)
		b.ReportMetric(iteration(c.executable, heavy+" --split-above 100ms", 3), "s/iteration-two-workers")
		b.ReportMetric(seconds(c.executable, "train.searched", few), "s/search-two-workers")
		b.ReportMetric(iteration(c.executable, light, 50), "s/coordination")
		first.kill()
		second.kill()
	}
}
