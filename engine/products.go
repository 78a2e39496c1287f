package engine

import (
	"context"
	"fmt"
	"sync"
	"unsafe"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// A keeper decides which products stay in memory. Every block keeps its first table. The tables of a sweep stay until
// they fill some room, and the rest are made again by each stage that needs one.
type keeper struct {
	mutex  sync.Mutex
	blocks map[*schema.Block]bool
	arrays map[*byte]bool // that are kept, so that one which tables share counts once
	bytes  int64
}

func newKeeper() *keeper {
	return &keeper{blocks: map[*schema.Block]bool{}, arrays: map[*byte]bool{}}
}

// keeps reports whether some results hold arrays that are to stay.
func (k *keeper) keeps(b *schema.Block, results any) bool {
	var arrays [][]byte
	for _, r := range trees.References(results) {
		product, _ := r.Load() // It is at hand.
		switch product := product.(type) {
		case contract.Storable:
		case contract.Disposable:
			arrays = append(arrays, product.Arrays()...)
		default:
			return true
		}
	}
	return arrays != nil && k.admits(b, arrays)
}

func (k *keeper) admits(b *schema.Block, arrays [][]byte) bool {
	const mostRoom = 128 << 20
	budget, _ := memory.Budget()
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.blocks[b] {
		bytes := k.bytes
		for _, array := range arrays {
			if !k.arrays[unsafe.SliceData(array)] {
				bytes += int64(len(array))
			}
		}
		if bytes > min(mostRoom, budget/4) {
			return false
		}
		k.bytes = bytes
	}
	k.blocks[b] = true
	for _, array := range arrays {
		k.arrays[unsafe.SliceData(array)] = true
	}
	return true
}

// settle frees what a stage has allocated, unless its products stay. Those that go are made again on demand.
func (e *execution) settle(ctx context.Context, owner *memory.Owner) {
	if e.Status == Ran && e.w.keeper.keeps(e.Block, e.Results) {
		owner.Close()
		return
	}
	remake := e.remaker(ctx)
	for _, r := range trees.References(e.Results) {
		product, _ := r.Load()
		if _, disposable := product.(contract.Disposable); disposable {
			r.Load = func() (trees.Product, error) { return remake(r.Digest) }
		}
	}
	owner.Free()
}

// remaker returns what makes a product again, given its digest. Data sets and tables are cheap to make and large to keep,
// so the cache has none.
func (e *execution) remaker(ctx context.Context) func(digest string) (trees.Product, error) {
	var mutex sync.Mutex
	var kept any
	remake := func() (any, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if kept != nil {
			return kept, nil
		}
		owner := memory.Own()
		results, err := e.call(ctx, contract.Unobserved{})
		if err == nil && e.w.keeper.keeps(e.Block, results) {
			owner.Close()
			kept = results
		} else {
			owner.Leave()
		}
		return results, err
	}
	return func(digest string) (trees.Product, error) {
		results, err := remake()
		if err != nil {
			return nil, fmt.Errorf("%s: %s", e.Address, err.Error())
		}
		for _, r := range trees.References(results) {
			if r.Digest == digest {
				return r.Load()
			}
		}
		return nil, fmt.Errorf("%s no longer gives the result that it gave; run again with --no-cache", e.Address)
	}
}
