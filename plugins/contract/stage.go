// Package contract owns how a stage is declared to the engine, and what the engine lends it.
package contract

import (
	"context"
	"fmt"
	"reflect"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Declaration is all that the engine knows of one type of block.
type Declaration struct {
	Kind, Type string // Type is empty for a kind with one label.
	Help       string

	Arguments, Results []trees.Field

	// Pure stages are quick and read no data, so validation runs them.
	Pure bool
	// Hides says that it is a plugin's, and has taken the place of a built-in block of the same name.
	Hides bool
	// Like names an argument whose kind of product the stage's own has.
	Like string
	// Restore rebuilds what a stage of this type left in a model file.
	Restore func(tree any) (any, error)

	// Commands join the command line. Each is a func(Registry) *cobra.Command, a type that is not named here, so that a
	// program which only loads models links no command line.
	Commands []any
	// Figures draws the stage for the report.
	Figures Artist
	// Sheets lays the stage's large results out for people to read.
	Sheets func(results *trees.Reference) ([]drawing.Sheet, error)

	// Bind checks a tree of arguments, which may hold references and unknowns, and returns them as a struct.
	Bind func(tree map[string]any) (any, error)
	// Run takes a tree of arguments with their products, and returns a tree of results.
	Run func(ctx context.Context, run *Run, tree map[string]any) (any, error)
	// Apply is Run with the results as the stage's own struct, which spares hashing their product. A block of another
	// process has none.
	Apply func(ctx context.Context, run *Run, tree map[string]any) (any, error)
}

// Declare makes a declaration from a function. The tags of its argument and result structs give the names, defaults
// and help from which validation, the reference, completion and the cache key derive; see [trees.Field].
func Declare[A, R any](kind, name, help string, stage func(context.Context, *Run, *A) (R, error)) *Declaration {
	d := &Declaration{Kind: kind, Type: name, Help: help, Arguments: trees.FieldsOf(reflect.TypeFor[A]()), Results: trees.FieldsOf(reflect.TypeFor[R]())}
	d.Bind = func(tree map[string]any) (any, error) {
		arguments := new(A)
		return arguments, trees.Bind(tree, arguments)
	}
	d.Apply = func(ctx context.Context, run *Run, tree map[string]any) (results any, err error) {
		defer blame.Recover(&err)
		arguments := new(A)
		if err := trees.Bind(tree, arguments); err != nil {
			return nil, err
		}
		return stage(ctx, run, arguments)
	}
	d.Run = func(ctx context.Context, run *Run, tree map[string]any) (results any, err error) {
		defer blame.Recover(&err)
		if results, err = d.Apply(ctx, run, tree); err != nil {
			return nil, err
		}
		return trees.Of(results), nil
	}
	return d
}

// Placeholder is the tree of the stage's results before it has run.
func (d *Declaration) Placeholder(arguments map[string]any) any {
	results := trees.Placeholder(d.Results)
	if like, ok := arguments[d.Like].(*trees.Reference); ok {
		results.(*trees.Reference).Type = like.Type
	} else if d.Like != "" {
		return trees.Unknown{}
	}
	return results
}

// With returns the declaration with commands.
func (d *Declaration) With(commands ...any) *Declaration {
	with := *d
	with.Commands = commands
	return &with
}

// Drawn returns the declaration with figures.
func (d *Declaration) Drawn(figures Artist) *Declaration {
	drawn := *d
	drawn.Figures = figures
	return &drawn
}

// Shown returns the declaration with sheets.
func (d *Declaration) Shown(sheets func(*trees.Reference) ([]drawing.Sheet, error)) *Declaration {
	shown := *d
	shown.Sheets = sheets
	return &shown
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
	// A Reader reads the files that its path argument names. Their contents stand for the path in the cache key.
	Reader interface {
		Reads(dir string) ([]disk.File, error)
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

// A Storable product is kept in the cache. Any other is made again when a later stage needs it.
type Storable interface {
	trees.Product
	Stored() any
	Restore(registry Registry, tree any) error
}

// An Artist draws a finished stage. Its arguments hold their products, and product is its own, or nil.
type Artist func(ctx context.Context, run *Run, arguments, results map[string]any, product trees.Product) ([]drawing.Figure, error)
