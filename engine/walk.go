package engine

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// One walk over the graph serves to validate, to plan and to run. A stage that does not run leaves unknown results,
// and so do those that need them.
type mode int

const (
	validating mode = iota // Only pure stages run.
	planning               // Cached stages give their results too.
	running
)

type walk struct {
	*Job
	mode   mode
	scope  *schema.Scope
	slots  chan struct{}
	keeper *keeper

	mutex       sync.Mutex
	stages      map[*schema.Block][]*Stage
	outputs     map[string]any
	verdicts    map[*schema.Block]schema.Verdict
	diagnostics hcl.Diagnostics
	readers     []*execution // that have read files
}

func (j *Job) newWalk(m mode) *walk {
	jobs := j.Jobs
	if jobs == 0 {
		jobs = runtime.GOMAXPROCS(0)
	}
	return &walk{
		Job: j, mode: m, scope: j.evaluator.Scope(), slots: make(chan struct{}, jobs), keeper: newKeeper(),
		stages: map[*schema.Block][]*Stage{}, outputs: map[string]any{}, verdicts: map[*schema.Block]schema.Verdict{},
	}
}

// run walks the graph. Once interrupted, it waits only a moment for what is running to stop.
func (w *walk) run(ctx context.Context) *Report {
	const grace = 600 * time.Millisecond
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.visitAll(ctx)
		if w.mode == running {
			w.checkInputs()
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(grace):
		}
	}
	r := w.summarize()
	if ctx.Err() != nil {
		r.Status = Interrupted
	}
	return r
}

// visitAll visits each block once those that it needs are done.
func (w *walk) visitAll(ctx context.Context) {
	done := make(map[*schema.Block]chan struct{}, len(w.blocks))
	for _, b := range w.blocks {
		done[b] = make(chan struct{})
	}
	awaited := w.awaited()
	var group sync.WaitGroup
	for _, b := range w.blocks {
		group.Go(func() {
			defer close(done[b])
			for _, need := range slices.Concat(b.Needs, awaited[b]) {
				<-done[need]
			}
			w.visit(ctx, b)
		})
	}
	group.Wait()
}

func (w *walk) visit(ctx context.Context, b *schema.Block) {
	defer func() {
		if fault := recover(); fault != nil { // go-cty panics on arithmetic that has no answer.
			w.report(b.Address, schema.Mistake(b.Range, "Invalid expression", "An expression in %s has no value: %v.", b.Address, fault))
		}
	}()
	switch {
	case b.Declaration != nil:
		w.visitStages(ctx, b)
	case b.Kind == schema.Check:
		verdict, diagnostics := w.scope.Check(b)
		w.report(b.Address, diagnostics...)
		w.locked(func() { w.verdicts[b] = verdict })
	case b.Kind == schema.Local, b.Kind == schema.Output:
		tree, diagnostics := w.scope.Value(b)
		w.report(b.Address, diagnostics...)
		if b.Kind == schema.Output && trees.Known(tree) {
			w.locked(func() { w.outputs[b.Name] = trees.Plain(tree) })
		}
	}
}

func (w *walk) visitStages(ctx context.Context, b *schema.Block) {
	instances, diagnostics := w.scope.Instances(b)
	w.report(b.Address, diagnostics...)
	stages, results := make([]*Stage, len(instances)), make([]any, len(instances))
	w.locked(func() { w.stages[b] = stages })
	err := parallel.EachOn(context.WithoutCancel(ctx), cap(w.slots), len(instances), func(i int) error { // Each needs a status.
		if !w.isWanted(instances[i]) {
			results[i] = b.Declaration.Placeholder(nil)
			return nil
		}
		w.slots <- struct{}{}
		defer func() { <-w.slots }()
		stage := w.execute(ctx, instances[i])
		results[i] = stage.Results
		w.locked(func() { stages[i] = stage })
		return nil
	})
	w.report(b.Address, b.Explain(b.Address+" failed", err)...)
	w.scope.Set(b, instances, results)
}

// isWanted leaves out the siblings of an instance that a target names, unless another target needs them.
func (w *walk) isWanted(i *schema.Instance) bool {
	if w.mode == validating || len(w.Targets) == 0 || i.Pending {
		return true
	}
	return slices.ContainsFunc(w.Targets, func(target string) bool { return Names(target, i.Address) }) ||
		slices.ContainsFunc(w.blocks, func(b *schema.Block) bool { return slices.Contains(b.Needs, i.Block) })
}

// Names reports whether an address that a user typed names a stage: its block, or its instance with or without quotes.
func Names(typed, address string) bool {
	block, key, _ := strings.Cut(address, "[")
	bare, _ := strconv.Unquote(strings.TrimSuffix(key, "]"))
	return typed == address || typed == block || typed == block+"["+bare+"]"
}

func (w *walk) locked(change func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change()
}

// report keeps diagnostics, with the address that they are about.
func (w *walk) report(address string, diagnostics ...*hcl.Diagnostic) {
	for _, d := range diagnostics {
		d.Extra = address
		w.locked(func() { w.diagnostics = append(w.diagnostics, d) })
	}
}
