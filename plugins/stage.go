// Package plugins owns the contract between baum's engine and a stage: how a stage is declared, and the values that
// cross between them. The built-in stages use nothing that a plugin cannot.
package plugins

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/spf13/cobra"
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

	// Command is added to the command line.
	Command func(Registry) *cobra.Command
	// Figures draws the stage for the report.
	Figures Artist

	// Bind checks a tree of arguments, which may hold references and unknowns, and returns them as a struct.
	Bind func(tree map[string]any) (any, error)
	// Run takes a tree of arguments with their products, and returns a tree of results.
	Run func(ctx context.Context, run *Run, tree map[string]any) (any, error)
}

// Declare makes a declaration from a function. The tags of its argument and result structs give the names, defaults
// and help from which validation, the reference, completion and the cache key derive; see [Field].
func Declare[A, R any](kind, name, help string, stage func(context.Context, *Run, *A) (R, error)) *Declaration {
	d := &Declaration{Kind: kind, Type: name, Help: help, Arguments: FieldsOf(reflect.TypeFor[A]()), Results: FieldsOf(reflect.TypeFor[R]())}
	d.Bind = func(tree map[string]any) (any, error) {
		arguments := new(A)
		return arguments, Bind(tree, arguments)
	}
	d.Run = func(ctx context.Context, run *Run, tree map[string]any) (results any, err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = Recovered(fault)
			}
		}()
		arguments := new(A)
		if err := Bind(tree, arguments); err != nil {
			return nil, err
		}
		if results, err = stage(ctx, run, arguments); err != nil {
			return nil, err
		}
		return Tree(results), nil
	}
	return d
}

// With returns the declaration with a command.
func (d *Declaration) With(command func(Registry) *cobra.Command) *Declaration {
	with := *d
	with.Command = command
	return &with
}

// Drawn returns the declaration with figures.
func (d *Declaration) Drawn(figures Artist) *Declaration {
	drawn := *d
	drawn.Figures = figures
	return &drawn
}

// String gives the start of the block, as a user writes it.
func (d *Declaration) String() string {
	if d.Type == "" {
		return d.Kind
	}
	return fmt.Sprintf("%s %q", d.Kind, d.Type)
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

// ReadsCarried reports whether bound arguments are a [CarriedReader] that does.
func ReadsCarried(bound any) bool {
	reader, ok := bound.(CarriedReader)
	return ok && reader.ReadsCarried()
}

// Seeded is embedded in the arguments of a stage that draws random numbers.
type Seeded struct {
	Seed uint64 `baum:"seed,seed" help:"Seeds this stage alone. By default it follows from the pipeline's seed and the stage's address."`
}

// Executable is the arguments of a plugin block.
type Executable struct {
	Path     string  `baum:"path,required" help:"The plugin's executable."`
	Checksum string  `baum:"checksum" help:"The SHA-256 that the executable must have, in hexadecimal."`
	Timeout  float64 `baum:"timeout" default:"600" range:"0.1 1e7" help:"The seconds for which a stage in the plugin may report no progress before it counts as hung."`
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
func (r Registry) Call(ctx context.Context, observer Observer, kind, name string, arguments map[string]any) (Product, map[string]any, error) {
	d := r.Find(kind, name)
	if d == nil {
		return nil, nil, fmt.Errorf("there is no %s %q.%s", kind, name, Suggest(name, r.Types(kind)))
	}
	tree, err := Products(Tree(arguments).(map[string]any))
	if err != nil {
		return nil, nil, err
	}
	results, err := d.Run(ctx, &Run{Dir: ".", Registry: r, Observer: observer}, tree)
	if reference, ok := results.(*Reference); ok {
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
