//go:build servers

package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/baum-pipelines/baum/stages/network/networktest"
)

const (
	words = `
source "csv" "talk" {
  path       = "talk.csv"
  features   = ["x", "y"]
  sequence   = "utterance"
  transcript = "words"
}
model "gaussian" "frame" { covariance = "diagonal" }
model "hmm" "phone" {
  states   = 3
  topology = "left_to_right"
  emission = model.frame
}
model "hmm" "pause" {
  states   = 1
  emission = model.frame
}
model "network" "words" {
  unit    = model.phone
  filler  = model.pause
  lexicon = "lexicon.txt"
}
train "words" {
  model = model.words
  data  = source.talk
  em { max_iterations = 4 }
}`

	// Its rows fit one chunk, so only the search is spread.
	search = `
source "csv" "talk" {
  path     = "few.csv"
  features = ["x", "y"]
}
model "gmm" "m" { components = 4 }
train "m" {
  model = model.m
  data  = source.talk
}`

	hundredFolds = `
split "kfold" "folds" {
  data  = sample.rows
  folds = 100
}
train "fold" {
  for_each = { for i, fold in split.folds.folds : i => fold }
  model    = model.m
  data     = each.value.train
  em {
    restarts       = 1
    max_iterations = 5
  }
}
score "fold" {
  for_each = { for i, fold in split.folds.folds : i => fold }
  model    = train.fold[each.key]
  data     = each.value.test
}`
)

// A trial is a pipeline with its local digests, and a queue of its own.
type trial struct {
	*cluster
	t          *testing.T
	dir, queue string
	flags      []string // of every run
	want       map[string]string
}

func (c *cluster) newTrial(t *testing.T, pipeline string, flags ...string) *trial {
	r := &trial{cluster: c, t: t, dir: t.TempDir(), queue: uuid.NewString(), flags: append([]string{"run", "--no-cache"}, flags...)}
	speaker := networktest.NewSpeaker(1, 6, 5, 2, 3)
	write(t, r.dir, "lexicon.txt", strings.Join(speaker.Lexicon, "\n"))
	write(t, r.dir, "few.csv", tabulate(speaker.Chat(6, 6)))
	write(t, r.dir, "talk.csv", tabulate(speaker.Chat(400, 6)))
	write(t, r.dir, "main.hcl", pipeline)
	r.want = succeed(t, r.dir, "baum", r.flags...).digests()
	return r
}

func tabulate(utterances []networktest.Utterance) string {
	var table strings.Builder
	table.WriteString("utterance,words,x,y\n")
	for i, u := range utterances {
		for _, row := range u.Rows {
			fmt.Fprintf(&table, "%d,%s,%.3f,%.3f\n", i, strings.Join(u.Words, " "), row[0], row[1])
		}
	}
	return table.String()
}

// worker starts one whose memory holds none of the larger data sets.
func (r *trial) worker(kind string, hangsAt int64) *tap {
	return r.startTap(r.t, kind, hangsAt, "--queue", r.queue, "--memory", "1MiB")
}

func (r *trial) begin(flags ...string) *exec.Cmd {
	return start(r.t, command(r.t, r.dir, r.executable, slices.Concat(r.flags, []string{"--json", "--queue", r.queue}, flags)...))
}

func (r *trial) finish(run *exec.Cmd) {
	r.t.Helper()
	_ = run.Wait()
	if got := resultOf(r.t, run); got.exit != 0 || !maps.Equal(got.digests(), r.want) {
		r.t.Fatalf("want the digests %.500s: %.2000s", fmt.Sprint(r.want), got.said)
	}
}

// The only worker is killed in the midst of the work, so Temporal must hand that to the next.
func TestServerWorkOutlivesAWorker(t *testing.T) {
	c := startCluster(t)
	for name, work := range map[string]struct {
		pipeline, kind string
		hangsAt        int64
		flags          string
	}{
		"a network":                       {words, aShare, 6, "--split-above 0s"},
		"a network that the client leads": {words, aShare, 6, "--split-above 0s --lead"},
		"a search":                        {search, aFit, 2, "--split-above 0s"},
		"a search that the client leads":  {search, aFit, 2, "--split-above 0s --lead"},
		"a hundred-fold sweep":            {experiment + hundredFolds, aReply, 20, "--in-flight 16"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := c.newTrial(t, work.pipeline)
			doomed := r.worker(work.kind, work.hangsAt)
			run := r.begin(strings.Fields(work.flags)...)
			doomed.killAt(t, work.hangsAt)
			heirs := []*tap{r.worker(work.kind, 0), r.worker(work.kind, 0)}
			r.finish(run)
			if heirs[0].written.Load()+heirs[1].written.Load() == 0 {
				t.Error("the rest of the work was not spread")
			}
		})
	}
}

func TestServerMachinesMoveOnlyWhatTheyNeed(t *testing.T) {
	c := startCluster(t)
	oneTraining := strings.Replace(experiment, "restarts       = 2", "", 1)
	t.Run("workers fetch each row once, in all", func(t *testing.T) {
		const rows, bytesInARow = 200_000, 2 * 8
		r := c.newTrial(t, oneTraining, "--target", "train.m", "--var", fmt.Sprint("rows=", rows))
		workers := []*tap{r.worker(aShare, 0), r.worker(aShare, 0)}
		eventually(t, "Temporal to list both", func() bool {
			pollers := do(t, ".", "temporal", "task-queue", "describe", "--legacy-mode", "--task-queue", r.queue)
			return strings.Count(pollers, "with executable") == len(workers)
		})
		r.finish(r.begin("--lead", "--split-above", "0s"))
		fetched := workers[0].fetched.Load() + workers[1].fetched.Load()
		if fetched < rows*bytesInARow || fetched > rows*bytesInARow*11/10 {
			t.Errorf("they fetched %d bytes for %d", fetched, rows*bytesInARow)
		}
	})
	t.Run("the client and a worker that leads hold more rows than their memory", func(t *testing.T) {
		// The limit is on all private memory. 256 MiB of that is never touched, and the rows take 244 more.
		capped := *c
		capped.executable = filepath.Join(t.TempDir(), "capped")
		script := fmt.Sprintf("#!/bin/sh\nulimit -d %d\nexec %s \"$@\"\n", 480<<10, c.executable)
		if err := os.WriteFile(capped.executable, []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		r := capped.newTrial(t, oneTraining, "--target", "train.m", "--var", "rows=16000000", "--var", "iterations=1")
		flags := []string{"--queue", r.queue, "--memory", "16MiB", "--bucket", "file://" + t.TempDir()}
		worker := startWorker(t, capped.executable, flags...)
		run := r.begin(append(flags, "--split-above", "0s")...)
		go func() { // Otherwise the client would wait for another.
			_, _ = worker.Process.Wait()
			_ = run.Process.Signal(os.Interrupt)
		}()
		r.finish(run)
	})
	t.Run("and the client sends again what the bucket has lost", func(t *testing.T) {
		r, folder := c.newTrial(t, search), t.TempDir()
		stages := fmt.Sprintf("TaskQueue = '%s' AND WorkflowType = 'Stage'", r.queue)
		run := r.begin("--bucket", "file://"+folder)
		eventually(t, "the stage to be sent", func() bool { return workflows(t, stages) == 1 })
		if err := os.RemoveAll(filepath.Join(folder, "arrays")); err != nil {
			t.Fatal(err)
		}
		startWorker(t, c.executable, "--queue", r.queue, "--bucket", "file://"+folder)
		r.finish(run)
		eventually(t, "a second sending", func() bool { return workflows(t, stages) == 2 })
	})
}
