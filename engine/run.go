package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baum-pipelines/baum/engine/lock"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// Run runs the stages that the cache lacks, and then writes the lock file or compares with it.
func (j *Job) Run(ctx context.Context) *Report {
	ctx, span := tracer.Start(ctx, "baum run")
	defer span.End()
	if refusal := j.claimOutputs(); refusal.Status != OK {
		return refusal
	}
	old, err := j.readLock()
	if err != nil && (j.Locked || errors.Is(err, lock.ErrNewer)) {
		r := NewReport(nil)
		r.Add(Invalid, schema.Placeless("The lock file cannot be read", "%v.", err))
		return r
	}
	r := j.newWalk(running).run(ctx)
	j.checkTargets(r)
	current := j.record(r, old)
	switch {
	case r.Status != OK && r.Status != CheckFailed:
	case j.Locked:
		j.compare(r, old, current)
	default:
		j.writeLock(r, current)
	}
	span.SetAttributes(attribute.String("baum.status", r.Status), attribute.Int("baum.stages", len(r.Stages)), attribute.String("baum.kernels", kernel.Active()))
	if r.Status != OK {
		span.SetStatus(codes.Error, r.Status)
	}
	return r
}

// writeLock only warns in a folder that is read-only, so that a pipeline can be run from one.
func (j *Job) writeLock(r *Report, f *lock.File) {
	const summary = "The lock file cannot be written"
	path := lock.PathFor(j.Path)
	err := j.MayWrite(path, lockUse)
	if err == nil {
		err = f.Write(path)
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		r.Add(OK, Warning(summary, err))
	} else if err != nil {
		r.Add(StageFailed, schema.Placeless(summary, "%v.", err))
	}
}

func (j *Job) checkTargets(r *Report) {
	for _, target := range j.Targets {
		if strings.Contains(target, "[") && r.Status == OK && !slices.ContainsFunc(r.Stages, func(s *Stage) bool { return Names(target, s.Address) || s.Status == Waiting }) {
			r.Add(Invalid, schema.Placeless("Unknown address", "The block has no instance %s.", target))
		}
	}
}

// record makes a run's lock file. A run with targets keeps the old one's word on the rest.
func (j *Job) record(r *Report, old *lock.File) *lock.File {
	f := &lock.File{Architecture: runtime.GOARCH, Plugins: j.checksums, Outputs: map[string]any{}, Stages: map[string]lock.Stage{}}
	if len(j.Targets) > 0 && (j.Locked || old.Architecture == f.Architecture) {
		maps.Copy(f.Outputs, old.Outputs)
		maps.Copy(f.Stages, old.Stages)
	}
	maps.Copy(f.Outputs, r.Outputs)
	for _, stage := range r.Stages {
		record := stage.record
		record.Digest = stage.Digest
		f.Stages[stage.Address] = record
	}
	return f
}

// otherArchitecture is how far outputs may differ from those of another GOARCH, whose last bits are its own.
const otherArchitecture = 1e-6

func (j *Job) compare(r *Report, old, current *lock.File) {
	drift := func(b *schema.Block, address, format string, values ...any) {
		d := schema.Placeless(address+" drifted from the lock file", format+" If that is meant, run without --locked and commit the lock file.", values...)
		d.Extra = address
		if b != nil {
			d.Subject = &b.Range
		}
		r.Add(Drifted, d)
	}
	tolerance := otherArchitecture
	if old.Architecture == current.Architecture {
		tolerance = 0
		for _, stage := range r.Stages {
			if before, now := old.Stages[stage.Address], current.Stages[stage.Address]; before.Digest != now.Digest {
				drift(stage.Block, stage.Address, "It is the first stage whose result differs: %s.", j.explain(now, before, old, "its arguments and files are the same, so the code or a carried column differs"))
				return
			}
		}
	}
	for _, address := range slices.Sorted(maps.Keys(old.Stages)) {
		if _, kept := current.Stages[address]; !kept {
			drift(nil, address, "The pipeline no longer has it.")
			return
		}
	}
	for _, d := range lock.Compare(old.Outputs, current.Outputs, tolerance) {
		drift(nil, "output."+d.Name, "It was %s, and is %s.", trees.Brief(d.Old), trees.Brief(d.New))
		return
	}
}

// explain says why a stage is not as the lock file has it.
func (j *Job) explain(now, before lock.Stage, old *lock.File, otherwise string) string {
	switch changes := now.Changes(before); {
	case before.Digest == "":
		return "it is new"
	case changes != nil:
		return strings.Join(changes, ", ")
	case len(j.checksums)+len(old.Plugins) > 0 && !maps.Equal(j.checksums, old.Plugins):
		return "a plugin changed"
	}
	return otherwise
}

// Plan finds what a run would take from the cache, and why it would run the rest. It runs only pure stages.
func (j *Job) Plan(ctx context.Context) *Report {
	r := j.newWalk(planning).run(ctx)
	old, _ := j.readLock() // Without one, every stage is new.
	unsettled := map[*schema.Block]bool{}
	for _, stage := range r.Stages {
		unsettled[stage.Block] = unsettled[stage.Block] || stage.Status != Cached
		switch {
		case stage.Status == Stale && stage.Reason == "":
			stage.Reason = j.explain(stage.record, old.Stages[stage.Address], old, "the cache has no result for this build of baum and these files")
		case stage.Status == Waiting:
			var earlier []string
			for _, need := range stage.Block.StagesNeeded() {
				if unsettled[need] {
					earlier = append(earlier, need.Address)
				}
			}
			stage.Reason = fmt.Sprint("after ", strings.Join(earlier, ", "))
		}
	}
	j.checkTargets(r)
	return r
}
