package cluster

import (
	"context"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A pulse is what a heartbeat holds. Temporal hands the last one to the next attempt.
type pulse struct {
	Recent   []contract.Progress // the latest of each task that moved lately
	Advanced int32               // the last attempt that saved some progress
}

// mostFruitless attempts in a row may fail without saving any progress. Older failures are forgotten, so a training may
// outlive any number of workers.
const mostFruitless = 10

// A reporter is a stage's observer on a worker.
type reporter struct {
	ctx         context.Context
	attempt     int32
	checkpoints *cache.Progress

	mutex    sync.Mutex
	pulse    pulse
	moved    bool // This attempt has reported progress.
	warnings []string
}

// heartbeat is the pulse as CBOR, since Temporal's own JSON panics on NaN and the infinities.
func (r *reporter) heartbeat() []byte {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	encoded, _ := trees.Encode(r.pulse) // CBOR holds every pulse.
	return encoded
}

// fruitless counts the attempts since the last that saved progress, with this one.
func (r *reporter) fruitless() int32 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.attempt - r.pulse.Advanced
}

func (r *reporter) Progress(p contract.Progress) {
	const mostTasks = 128
	r.mutex.Lock()
	defer r.mutex.Unlock()
	recent := slices.DeleteFunc(r.pulse.Recent, func(old contract.Progress) bool { return old.Task == p.Task })
	r.pulse.Recent = append(recent[max(0, len(recent)+1-mostTasks):], p)
	r.moved = true
}

func (r *reporter) Warn(message string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.warnings = append(r.warnings, message)
}

func (r *reporter) Save(name string, tree any) {
	saved := r.checkpoints.Save(r.ctx, name, tree)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if saved && r.moved {
		r.pulse.Advanced = r.attempt
	}
}

func (r *reporter) Load(name string) any { return r.checkpoints.Load(r.ctx, name) }
