package wire

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

type reference struct {
	Noun, Digest        string
	Attributes, Product any
	Replays             bool
}

// Store packs results for the cache. Of their products it keeps only those that are [contract.Storable].
func Store(results any) ([]byte, error) { return (&Wire{cached: true}).Encode(results) }

// Recall unpacks what Store gave. remake returns a product that was not kept, given its digest.
func Recall(stored []byte, registry contract.Registry, remake func(digest string) (trees.Product, error)) (any, error) {
	return (&Wire{Registry: registry, cached: true, remake: remake}).Decode(stored)
}

func (w *Wire) packReference(r *trees.Reference) reference {
	packed := reference{Noun: trees.NounOf(r.Type), Digest: r.Digest, Replays: r.Replays}
	if w.Arrays == nil && !w.cached {
		return packed
	}
	product, err := r.Load()
	w.fail(err)
	packed.Attributes = w.pack(r.Attributes)
	if !w.cached {
		packed.Product = w.pack(product)
	} else if storable, ok := product.(contract.Storable); ok {
		packed.Product, err = trees.Encode(storable.Stored())
		w.fail(err)
	}
	return packed
}

func (w *Wire) unpackReference(packed reference) *trees.Reference {
	t, known := w.Registry.Products()[packed.Noun]
	if !known {
		w.fail(fmt.Errorf("a %s cannot be handed to another process", packed.Noun))
	}
	r := &trees.Reference{Type: t, Digest: packed.Digest, Replays: packed.Replays}
	r.Attributes, _ = w.unpack(packed.Attributes).(map[string]any)
	switch stored, isStored := packed.Product.([]byte); {
	case isStored:
		r.Load = sync.OnceValues(func() (trees.Product, error) { return w.restore(t, stored) })
	case w.cached:
		r.Load = func() (trees.Product, error) { return w.remake(packed.Digest) }
	default:
		product, _ := w.unpack(packed.Product).(trees.Product)
		r.Load = func() (trees.Product, error) { return product, nil }
	}
	return r
}

func (w *Wire) restore(t reflect.Type, stored []byte) (trees.Product, error) {
	var tree any
	if err := trees.Decode(stored, &tree); err != nil {
		return nil, err
	}
	product := reflect.New(t.Elem()).Interface().(contract.Storable)
	return product, product.Restore(w.Registry, tree)
}
