package cache

import (
	"context"
	"sync"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// Progress is the checkpoints of one stage.
type Progress struct {
	Cache Cache
	Key   string

	items sync.Map // that are in the cache
}

func (p *Progress) item(name string) string { return Checkpoints + trees.Digest(p.Key, name) }

// Save also works once the run is interrupted. If it fails, the next run only starts earlier.
func (p *Progress) Save(ctx context.Context, name string, tree any) (saved bool) {
	p.items.Store(p.item(name), true)
	return p.Cache.Put(context.WithoutCancel(ctx), p.item(name), tree) == nil
}

// Load returns what was saved, or nil.
func (p *Progress) Load(ctx context.Context, name string) (tree any) {
	if !p.Cache.Get(ctx, p.item(name), &tree) {
		return nil
	}
	p.items.Store(p.item(name), true)
	return trees.Of(tree)
}

// Drop deletes the checkpoints that were saved or loaded.
func (p *Progress) Drop(ctx context.Context) {
	for item := range p.items.Range {
		p.Cache.Delete(ctx, item.(string))
	}
}
