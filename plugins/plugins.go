// Package plugins is the page that the author of a block reads: how to declare one, refuse an argument and find its
// files. A density needs package model too, and a source or a transform package data. The built-in stages use nothing
// that a plugin cannot.
package plugins

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
)

type (
	// A Declaration is all that the engine knows of one type of block.
	Declaration = contract.Declaration
	// A Registry lists the blocks that a pipeline may use.
	Registry = contract.Registry
	// A Run is what the engine lends a running stage.
	Run = contract.Run
	// A File is one input of a stage.
	File = disk.File
	// Seeded is embedded in the arguments of a stage that draws random numbers.
	Seeded = contract.Seeded
)

// The arguments of a stage may implement these.
type (
	// A Validator checks what tags cannot.
	Validator = trees.Validator
	// A Reader reads the files that its path argument names.
	Reader = contract.Reader
	// A Writer writes a file.
	Writer = contract.Writer
	// A CarriedReader may read a data set's carried columns.
	CarriedReader = contract.CarriedReader
)

// Declare makes a declaration from a function. The tags of its argument and result structs give the names, defaults
// and help; see [trees.Field].
func Declare[A, R any](kind, name, help string, stage func(context.Context, *Run, *A) (R, error)) *Declaration {
	return contract.Declare(kind, name, help, stage)
}

// Invalid blames one argument, so that the engine can show its place in the user's file.
func Invalid(path, format string, values ...any) error { return blame.Invalid(path, format, values...) }

// FindFiles expands a file, a glob or a folder, as [disk.Find] does.
func FindFiles(dir, path string, extensions ...string) ([]File, error) {
	return disk.Find(dir, path, extensions...)
}

// Resolve makes a path relative to a pipeline's folder.
func Resolve(dir, path string) string { return disk.Resolve(dir, path) }
