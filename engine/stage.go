package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/lock"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/stamp"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// What can become of a stage.
const (
	Ran     = "ran"
	Cached  = "cached"
	Failed  = "failed"
	Skipped = "skipped"
	// Stale and Waiting are for plans: the stage would run, or might once an earlier one has.
	Stale   = "stale"
	Waiting = "waiting"
)

// A Stage is one instance of a block in one walk.
type Stage struct {
	Address string  `json:"address"`
	Status  string  `json:"status"`
	Seconds float64 `json:"seconds"`
	Digest  string  `json:"digest"`
	Reason  string  `json:"reason,omitempty"` // why a plan would run it

	Block     *schema.Block  `json:"-"`
	Arguments map[string]any `json:"-"`
	Results   any            `json:"-"`
	Key       string         `json:"-"`

	record lock.Stage
}

// An execution is a stage on its way to a status.
type execution struct {
	*Stage
	w           *walk
	declaration *contract.Declaration
	provenance  string
	reader      contract.Reader
	files       []disk.File // that it reads
	stamp       stamp.Stamp
	writes      string
}

func (w *walk) execute(ctx context.Context, instance *schema.Instance) *Stage {
	began := time.Now()
	e := &execution{Stage: &Stage{Address: instance.Address, Status: Skipped, Block: instance.Block}, w: w, declaration: instance.Declaration}
	bound, ready := e.evaluate(instance)
	if w.mode == validating {
		e.foresee(bound, ready)
	}
	if ready && ctx.Err() == nil && (w.mode != validating || e.declaration.Pure) {
		e.attempt(ctx, bound)
	} else if w.mode == planning && e.Status == Skipped {
		e.Status = Waiting
	}
	if e.Results == nil {
		e.Results = e.declaration.Placeholder(e.Arguments)
	}
	for _, r := range trees.References(e.Results) {
		r.Address, r.Provenance = e.Address, e.provenance
	}
	e.Seconds = time.Since(began).Seconds()
	if w.mode == running {
		w.Listener.Finished(e.Stage)
	}
	return e.Stage
}

// evaluate checks the arguments, and reports whether they are all known.
func (e *execution) evaluate(instance *schema.Instance) (bound any, ready bool) {
	defer func() {
		if fault := recover(); fault != nil {
			e.fail("Invalid expression", fmt.Errorf("an argument has no value: %v", fault))
		}
	}()
	var diagnostics hcl.Diagnostics
	e.Arguments, diagnostics = e.w.scope.Arguments(instance)
	bound, err := e.declaration.Bind(e.Arguments)
	diagnostics = append(diagnostics, e.Block.Explain("Invalid argument", err)...)
	if diagnostics.HasErrors() {
		e.Status = Failed
	}
	e.w.report(e.Address, diagnostics...)
	return bound, e.Status != Failed && !instance.Pending && trees.Known(e.Arguments)
}

func (e *execution) fail(summary string, err error) {
	e.Status, e.Results = Failed, nil
	e.w.report(e.Address, e.Block.Explain(summary, err)...)
}

func (e *execution) attempt(ctx context.Context, bound any) {
	if e.w.mode == validating {
		if err := e.compute(ctx, contract.Unobserved{}); err != nil {
			e.fail("Invalid argument", err)
		}
		return
	}
	o := e.observe(ctx)
	defer o.finish()
	err := e.identify(o.ctx, bound)
	o.checkpoints = &cache.Progress{Cache: e.w.cache, Key: e.Key}
	switch {
	case err != nil, e.recall(o.ctx):
	case e.w.mode == planning:
		e.Status = Stale
		if e.declaration.Pure {
			err = e.compute(ctx, contract.Unobserved{})
		}
	default:
		e.w.Listener.Started(e.Stage)
		owner := memory.Own()
		if err = e.produce(o); err != nil {
			e.Results = nil
		}
		e.settle(ctx, owner)
	}
	if err != nil && ctx.Err() == nil {
		e.fail(e.Address+" failed", err)
	}
}

func (e *execution) warn(messages []string) {
	for _, message := range messages {
		warning := e.Block.Explain(e.Address, errors.New(message))[0]
		warning.Severity = hcl.DiagWarning
		e.w.report(e.Address, warning)
	}
}

func (e *execution) call(ctx context.Context, observer contract.Observer) (any, error) {
	arguments, err := trees.Products(e.Arguments)
	if err != nil {
		return nil, err
	}
	results, err := e.declaration.Run(ctx, &contract.Run{Dir: e.w.Pipeline.Dir, Registry: e.w.Registry, Observer: observer}, arguments)
	if changed := e.watch(results); changed != nil {
		return nil, changed // It also explains any fault that the stage found.
	}
	return results, err
}

func (e *execution) compute(ctx context.Context, observer contract.Observer) (err error) {
	if e.Results, err = e.call(ctx, observer); err == nil {
		e.Digest = trees.Digest(described(e.Results))
	}
	return err
}

// described spells out each reference, so that a digest covers its attributes too.
func described(results any) any {
	return trees.Rewrite(results, func(node any) any {
		if r, ok := node.(*trees.Reference); ok {
			return []any{r.Digest, described(r.Attributes)}
		}
		return node
	})
}

// produce runs the stage, and keeps its results.
func (e *execution) produce(o *observer) error {
	if err := e.compute(o.ctx, o); err != nil {
		return err
	}
	written, err := e.written(o.ctx)
	if err != nil {
		return err
	}
	if written != "" {
		e.Digest = written
	}
	e.Status = Ran
	slices.Sort(o.warnings)
	e.warn(o.warnings)
	e.remember(o, written)
	return nil
}
