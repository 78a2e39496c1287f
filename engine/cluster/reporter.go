package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A reporter is a stage's observer on a worker.
type reporter struct {
	bucket *bucket
	ctx    context.Context
	key    string
	saved  sync.Map

	mutex    sync.Mutex
	recent   []contract.Progress // the latest of each task that moved lately
	warnings []string
}

func (r *reporter) beat() {
	for time.Sleep(time.Second / 4); r.ctx.Err() == nil; time.Sleep(time.Second / 4) {
		r.mutex.Lock()
		recent := slices.Clone(r.recent)
		r.mutex.Unlock()
		activity.RecordHeartbeat(r.ctx, recent)
	}
}

func (r *reporter) Progress(p contract.Progress) {
	const mostTasks = 128
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recent = slices.DeleteFunc(r.recent, func(old contract.Progress) bool { return old.Task == p.Task })
	r.recent = append(r.recent[max(0, len(r.recent)+1-mostTasks):], p)
}

func (r *reporter) Warn(message string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.warnings = append(r.warnings, message)
}

func (r *reporter) checkpoint(name string) string {
	return cache.Checkpoints + trees.Digest(r.key, name)
}

func (r *reporter) Save(name string, tree any) {
	r.saved.Store(r.checkpoint(name), true)
	_ = r.bucket.values().Put(context.WithoutCancel(r.ctx), r.checkpoint(name), tree) // Without it, another attempt only starts earlier.
}

func (r *reporter) Load(name string) (tree any) {
	if !r.bucket.values().Get(r.ctx, r.checkpoint(name), &tree) {
		return nil
	}
	r.saved.Store(r.checkpoint(name), true)
	return trees.Of(tree)
}
