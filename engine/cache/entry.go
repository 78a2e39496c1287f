package cache

import (
	"reflect"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// An Entry is what a stage left.
type Entry struct {
	Address  string // for people; it is no part of the key
	Digest   string
	Results  any
	Warnings []string
	Written  string // the digest of the file that the stage wrote
}

// referenceTag sets a reference apart from any map that a user can make.
const referenceTag = 0xba0001

// Pack prepares results for an entry. Of the products it keeps those that can be stored.
func Pack(results any) any {
	return trees.Rewrite(results, func(node any) any {
		r, ok := node.(*trees.Reference)
		if !ok {
			return node
		}
		var stored []byte
		if product, err := r.Load(); err == nil {
			if storable, ok := product.(contract.Storable); ok {
				stored, _ = trees.Encode(storable.Stored()) // Without it, the product is made again.
			}
		}
		return cbor.Tag{Number: referenceTag, Content: []any{trees.NounOf(r.Type), r.Digest, Pack(r.Attributes), stored}}
	})
}

// Unpack turns an entry's results back into a tree. remake returns a product that was not stored, given its digest.
func Unpack(packed any, registry contract.Registry, remake func(digest string) (trees.Product, error)) any {
	types := sync.OnceValue(registry.Products)
	return trees.Rewrite(packed, func(node any) any {
		tag, ok := node.(cbor.Tag)
		if !ok {
			return node
		}
		parts := tag.Content.([]any)
		r := &trees.Reference{Type: types()[parts[0].(string)], Digest: parts[1].(string)}
		r.Attributes, _ = Unpack(parts[2], registry, remake).(map[string]any)
		r.Load = sync.OnceValues(func() (trees.Product, error) {
			var tree any
			if stored, _ := parts[3].([]byte); trees.Decode(stored, &tree) != nil {
				return remake(r.Digest)
			}
			product := reflect.New(r.Type.Elem()).Interface().(contract.Storable)
			return product, product.Restore(registry, tree)
		})
		return r
	})
}
