package contract

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Registry lists the blocks that a pipeline may use.
type Registry []*Declaration

// Find returns a declaration, or nil.
func (r Registry) Find(kind, name string) *Declaration {
	if i := slices.IndexFunc(r, func(d *Declaration) bool { return d.Kind == kind && d.Type == name }); i >= 0 {
		return r[i]
	}
	return nil
}

// Plus returns the registry with a plugin's blocks. Each hides any block of the same kind and type.
func (r Registry) Plus(more ...*Declaration) Registry {
	r = slices.Clone(r)
	for _, d := range more {
		i := slices.Index(r, r.Find(d.Kind, d.Type))
		if i < 0 {
			r = append(r, d)
			continue
		}
		hiding := *d
		hiding.Hides = true
		r[i] = &hiding
	}
	return r
}

// Types lists the types of a kind.
func (r Registry) Types(kind string) []string {
	var types []string
	for _, d := range r {
		if d.Kind == kind {
			types = append(types, d.Type)
		}
	}
	return types
}

// Kinds lists the kinds of stage.
func (r Registry) Kinds() []string {
	var kinds []string
	for _, d := range r {
		if !slices.Contains(kinds, d.Kind) {
			kinds = append(kinds, d.Kind)
		}
	}
	return kinds
}

// Call runs a stage outside any pipeline, and returns its product if it has one, beside its results.
func (r Registry) Call(ctx context.Context, observer Observer, kind, name string, arguments map[string]any) (trees.Product, map[string]any, error) {
	d := r.Find(kind, name)
	if d == nil {
		return nil, nil, fmt.Errorf("there is no %s %q.%s", kind, name, blame.Suggest(name, r.Types(kind)))
	}
	tree, err := trees.Products(trees.Of(arguments).(map[string]any))
	if err != nil {
		return nil, nil, err
	}
	results, err := d.Run(ctx, &Run{Dir: ".", Registry: r, Observer: observer}, tree)
	if reference, ok := results.(*trees.Reference); ok {
		product, err := reference.Load()
		return product, reference.Attributes, err
	}
	object, _ := results.(map[string]any)
	return nil, object, err
}

// Restore rebuilds a part of a model file.
func (r Registry) Restore(kind, name string, tree any) (any, error) {
	d := r.Find(kind, name)
	if d == nil || d.Restore == nil {
		return nil, fmt.Errorf("the model needs %s %q, which this baum lacks; add the plugin that provides it to the pipeline, "+
			"or run that plugin in baum's place to predict or serve", kind, name)
	}
	return d.Restore(tree)
}

// Products gives the Go type of each noun that a stage can produce.
func (r Registry) Products() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	var collect func([]trees.Field)
	collect = func(fields []trees.Field) {
		for _, f := range fields {
			if f.Product {
				types[trees.NounOf(f.Type)] = f.Type
			}
			collect(f.Fields)
		}
	}
	for _, d := range r {
		collect(d.Results)
	}
	return types
}
