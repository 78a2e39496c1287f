// Package plugins owns the contract between baum's engine and a stage: how a stage is declared, and the values that
// cross between them. The built-in stages use nothing that a plugin cannot.
package plugins

import (
	"context"
	"fmt"
	"reflect"
	"slices"
)

// A Declaration is all that the engine knows of one type of block.
type Declaration struct {
	Kind, Type string // Type is empty for a kind with one label.
	Help       string

	Arguments, Results []Field

	// Pure stages are quick and read no data, so validation runs them.
	Pure bool
	// Restore rebuilds what a stage of this type left in a model file.
	Restore func(tree any) (any, error)

	newArguments func() any
	run          func(context.Context, *Run, any) (any, error)
}

// Declare makes a declaration from a function. The tags of its argument and result structs give the names, defaults
// and help from which validation, the reference, completion and the cache key derive; see [Field].
func Declare[A, R any](kind, name, help string, run func(context.Context, *Run, *A) (R, error)) *Declaration {
	return &Declaration{
		Kind: kind, Type: name, Help: help,
		Arguments:    FieldsOf(reflect.TypeFor[A]()),
		Results:      FieldsOf(reflect.TypeFor[R]()),
		newArguments: func() any { return new(A) },
		run:          func(ctx context.Context, r *Run, arguments any) (any, error) { return run(ctx, r, arguments.(*A)) },
	}
}

// String gives the start of the block, as a user writes it.
func (d *Declaration) String() string {
	if d.Type == "" {
		return d.Kind
	}
	return fmt.Sprintf("%s %q", d.Kind, d.Type)
}

// Bind checks a tree of arguments, and returns them as the stage's own struct.
func (d *Declaration) Bind(tree map[string]any) (any, error) {
	arguments := d.newArguments()
	return arguments, Bind(tree, arguments)
}

// Run runs the stage, and returns its results as a tree. A panic becomes an error.
func (d *Declaration) Run(ctx context.Context, run *Run, tree map[string]any) (results any, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal fault in %s: %v", d, fault)
		}
	}()
	arguments, err := d.Bind(tree)
	if err != nil {
		return nil, err
	}
	if results, err = d.run(ctx, run, arguments); err != nil {
		return nil, err
	}
	return Tree(results), nil
}

// The arguments of a stage may implement these.
type (
	// A Validator checks what tags cannot. Products in it may be empty stand-ins.
	Validator interface{ Validate() error }
	// A Reader reads the files that its path argument names. Their contents stand for the path in the cache key.
	Reader interface {
		Reads(dir string) ([]File, error)
	}
	// A Writer writes a file, and runs again when that file is deleted or edited.
	Writer interface{ Writes(dir string) string }
	// A CarriedReader may read a data set's carried columns, which the set's digest does not cover.
	CarriedReader interface{ ReadsCarried() bool }
)

// Seeded is embedded in the arguments of a stage that draws random numbers.
type Seeded struct {
	Seed uint64 `baum:"seed,seed" help:"Seeds this stage alone. By default it follows from the pipeline's seed and the stage's address."`
}

// A Registry lists the blocks that a pipeline may use.
type Registry []*Declaration

// Find returns a declaration, or nil.
func (r Registry) Find(kind, name string) *Declaration {
	if i := slices.IndexFunc(r, func(d *Declaration) bool { return d.Kind == kind && d.Type == name }); i >= 0 {
		return r[i]
	}
	return nil
}

// Restore rebuilds a part of a model file.
func (r Registry) Restore(kind, name string, tree any) (any, error) {
	d := r.Find(kind, name)
	if d == nil || d.Restore == nil {
		return nil, fmt.Errorf("the model needs %s %q, which this baum lacks; add the plugin that provides it", kind, name)
	}
	return d.Restore(tree)
}

// Products gives the Go type of each noun that a stage can produce.
func (r Registry) Products() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	var collect func([]Field)
	collect = func(fields []Field) {
		for _, f := range fields {
			if f.Product {
				types[NounOf(f.Type)] = f.Type
			}
			collect(f.Fields)
		}
	}
	for _, d := range r {
		collect(d.Results)
	}
	return types
}
