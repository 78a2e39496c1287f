package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/lock"
	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// identify works out the cache key: the arguments, the files' contents and the code, and nothing else.
func (e *execution) identify(ctx context.Context, bound any) error {
	code, err := e.w.code()
	if err != nil {
		return err
	}
	arguments := maps.Clone(e.Arguments)
	var sources []any
	for _, r := range trees.Leaves[*trees.Reference](arguments) {
		sources = append(sources, r.Provenance)
	}
	if e.reader, _ = bound.(contract.Reader); e.reader != nil {
		if e.files, err = e.reader.Reads(e.w.Pipeline.Dir); err != nil {
			return err
		}
	}
	if e.files != nil {
		if e.record.Inputs, e.stamp, err = e.w.cache.DigestFiles(ctx, e.files); err != nil {
			return err
		}
		e.w.locked(func() { e.w.readers = append(e.w.readers, e) })
		delete(arguments, "path")
		sources = append(sources, e.record.Inputs, trees.Digest(arguments))
	}
	carried := ""
	e.provenance = trees.Digest(sources)
	if contract.ReadsCarried(bound) || trees.Replays(arguments) {
		carried = e.provenance
	}
	e.Key = trees.Digest(code, e.declaration.String(), arguments, e.record.Inputs, carried)
	if writer, ok := bound.(contract.Writer); ok {
		if e.writes = writer.Writes(e.w.Pipeline.Dir); e.writes != "" {
			arguments["path"] = filepath.Base(e.writes) // The lock file does not say where the checkout is.
		}
	}
	e.record.Type, e.record.Arguments = e.Block.Type, lock.Summarize(arguments)
	return e.claimPaths()
}

// recall takes the results from the cache, if they are there and any file that the stage wrote is as it left it.
func (e *execution) recall(ctx context.Context) bool {
	var entry cache.Entry
	if e.w.Locked || !e.w.cache.Get(ctx, cache.Results+e.Key, &entry) {
		return false
	}
	if written, _ := e.written(ctx); written != entry.Written {
		e.Reason = "its file was deleted or edited"
		return false
	}
	results, err := wire.Recall(entry.Results, e.w.Registry, e.remaker(ctx))
	if err != nil {
		return false
	}
	e.Status, e.Digest, e.Results = Cached, entry.Digest, results
	e.warn(entry.Warnings)
	return true
}

func (e *execution) written(ctx context.Context) (string, error) {
	if e.writes == "" || disk.IsStream(e.writes) {
		return "", nil
	}
	digest, _, err := e.w.cache.DigestFiles(ctx, []disk.File{{Path: e.writes}})
	return digest, err
}

// remember puts the results into the cache. Failing to costs only time.
func (e *execution) remember(o *observer, written string) {
	if e.w.Store == nil || e.writes != "" && written == "" { // What went into a pipe is gone.
		return
	}
	entry := cache.Entry{Address: e.Address, Digest: e.Digest, Warnings: o.warnings, Written: written}
	var err error
	if entry.Results, err = wire.Store(e.Results); err == nil {
		err = e.w.cache.Put(o.ctx, cache.Results+e.Key, entry)
	}
	if err != nil {
		e.w.report("", Warning("The cache cannot be written", fmt.Errorf("%w, so the next run will repeat this work", rootCause(err))))
	}
	o.checkpoints.Drop(o.ctx)
}

// rootCause leaves out the name of a file, so that one warning serves for every stage.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
