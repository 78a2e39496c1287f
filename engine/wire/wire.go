// Package wire owns how a stage's arguments and results cross to another process: a plugin's, a cluster worker's,
// or a later run's by way of the cache.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Wire carries one call's trees, out and back. Trees go as CBOR, with a tag for each leaf that CBOR lacks. Arrays go
// whole and apart, so no row is a call and no data set need fit in memory.
type Wire struct {
	Registry contract.Registry
	Arrays   Arrays // nil for a call that only checks arguments
	Carried  bool   // Origins take their carried columns along.
	Serving  bool   // This side runs the stage.

	cached  bool
	remake  func(digest string) (trees.Product, error)
	origins []*data.Origin // that the other side has too, by number
	err     error
}

// Arrays keeps arrays where both sides can reach them.
type Arrays interface {
	Put(contents []byte) (name string, err error)
	// Get returns an array in memory from [Room]. No one changes it.
	Get(name string, size int) ([]byte, error)
}

// Room returns memory for an array.
func Room(size int) []byte { return trees.Bytes(memory.Allocate[int64](size/8 + 1))[:size] }

// A Mistake is an error, which may blame an argument.
type Mistake struct{ Path, Problem string }

// Mistakes takes an error apart.
func Mistakes(err error) (mistakes []Mistake) {
	for _, one := range blame.Each(err) {
		if argument, ok := errors.AsType[*blame.ArgumentError](one); ok && argument.Error() == one.Error() {
			mistakes = append(mistakes, Mistake(*argument))
		} else {
			mistakes = append(mistakes, Mistake{Problem: one.Error()})
		}
	}
	return mistakes
}

// Join puts it back together, with a note after each part.
func Join(mistakes []Mistake, note string) error {
	var all []error
	for _, m := range mistakes {
		all = append(all, blame.Invalid(m.Path, "%s%s", m.Problem, note))
	}
	return errors.Join(all...)
}

// ReadsCarried reports whether a stage needs the carried columns of the products among its arguments.
func ReadsCarried(d *contract.Declaration, arguments map[string]any) bool {
	bound, _ := d.Bind(trees.Rewrite(arguments, func(node any) any { // The engine has reported any mistake.
		if product, ok := node.(trees.Product); ok {
			return &trees.Reference{Type: reflect.TypeOf(product)}
		}
		return node
	}).(map[string]any))
	return contract.ReadsCarried(bound) || trees.Replays(arguments)
}

const (
	unknownTag = 0xba0100 + iota
	referenceTag
	definitionTag
	trainedTag
	setTag
	tableTag
)

func (w *Wire) fail(err error) { w.err = cmp.Or(w.err, err) }

// Encode packs a tree.
func (w *Wire) Encode(tree any) ([]byte, error) {
	encoded, err := trees.Encode(w.pack(tree))
	return encoded, cmp.Or(w.err, err)
}

// Decode unpacks a tree.
func (w *Wire) Decode(encoded []byte) (any, error) {
	var packed any
	if err := trees.Decode(encoded, &packed); err != nil {
		return nil, err
	}
	tree := w.unpack(packed)
	return tree, w.err
}

// boxed puts a struct in a tag.
func (w *Wire) boxed(tag uint64, value any) cbor.Tag {
	encoded, err := trees.Encode(value)
	w.fail(err)
	return cbor.Tag{Number: tag, Content: encoded}
}

func unboxed[T any](w *Wire, tag cbor.Tag) (value T) {
	encoded, _ := tag.Content.([]byte)
	w.fail(trees.Decode(encoded, &value))
	return value
}

type definition struct {
	Type                      string
	Arguments, Initialization any
}

func (w *Wire) pack(tree any) any {
	return trees.Rewrite(tree, func(node any) any {
		switch v := node.(type) {
		case trees.Unknown:
			return cbor.Tag{Number: unknownTag}
		case trees.Rule:
			w.fail(errors.New("a rule cannot be handed to another process"))
		case *trees.Reference:
			return w.boxed(referenceTag, w.packReference(v))
		case *model.Definition:
			return w.boxed(definitionTag, definition{v.Type, w.pack(trees.Of(v.Arguments)), w.pack(trees.Of(v.Initialization))})
		case *model.Trained:
			return w.boxed(trainedTag, v.Stored())
		case *data.Set:
			return w.boxed(setTag, w.packSet(v))
		case *data.Table:
			bare := *v
			bare.Set, bare.Columns, bare.Rows = nil, nil, nil
			return w.boxed(tableTag, table{bare, w.packSet(v.Set), w.packColumns(v.Columns), put(w, v.Rows)})
		case trees.Product:
			w.fail(fmt.Errorf("a %s cannot be handed to another process", v.Noun()))
		default:
			return node
		}
		return nil
	})
}

func (w *Wire) unpack(packed any) any {
	return trees.Rewrite(packed, func(node any) any {
		tag, _ := node.(cbor.Tag)
		switch tag.Number {
		case unknownTag:
			return trees.Unknown{}
		case referenceTag:
			return w.unpackReference(unboxed[reference](w, tag))
		case definitionTag:
			return w.unpackDefinition(unboxed[definition](w, tag))
		case trainedTag:
			trained := new(model.Trained)
			w.fail(trained.Restore(w.Registry, unboxed[any](w, tag)))
			return trained
		case setTag:
			return w.unpackSet(unboxed[set](w, tag))
		case tableTag:
			t := unboxed[table](w, tag)
			t.Bare.Set, t.Bare.Columns, t.Bare.Rows = w.unpackSet(t.Set), w.unpackColumns(t.Columns), get[int32](w, t.Rows)
			return &t.Bare
		}
		return node
	})
}

func (w *Wire) unpackDefinition(d definition) any {
	restored, err := w.Registry.Restore("model", d.Type, w.unpack(d.Arguments))
	w.fail(err)
	if err == nil {
		w.fail(trees.Bind(w.unpack(d.Initialization), &restored.(*model.Definition).Initialization))
	}
	return restored
}
