package plugins

import (
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// These have moved.
type (
	Field         = trees.Field
	Product       = trees.Product
	Reference     = trees.Reference
	Rule          = trees.Rule
	Unknown       = trees.Unknown
	ArgumentError = blame.ArgumentError
	Fault         = blame.Fault
	Observer      = contract.Observer
	Progress      = contract.Progress
	Unobserved    = contract.Unobserved
	Storable      = contract.Storable
	Artist        = contract.Artist
	Figure        = drawing.Figure
	Style         = drawing.Style
	Series        = drawing.Series
	Grid          = drawing.Grid
	Diagram       = drawing.Diagram
)

// These have moved.
var (
	Tree         = trees.Of
	WriteFile    = disk.Write
	Bind         = trees.Bind
	FieldsOf     = trees.FieldsOf
	Names        = trees.Names
	NounOf       = trees.NounOf
	List         = trees.List
	Items        = trees.Items
	Rewrite      = trees.Rewrite
	Plain        = trees.Plain
	Known        = trees.Known
	Products     = trees.Products
	Digest       = trees.Digest
	Encode       = trees.Encode
	Decode       = trees.Decode
	Brief        = trees.Brief
	FormatNumber = trees.FormatNumber
	AppendNumber = trees.AppendNumber
	Under        = blame.Under
	Each         = blame.Each
	Suggest      = blame.Suggest
	Some         = blame.Some
	Recovered    = blame.Recovered
	ReadsCarried = contract.ReadsCarried
)

// These have moved.
const (
	Line        = drawing.Line
	Faint       = drawing.Faint
	Dots        = drawing.Dots
	LineAndDots = drawing.LineAndDots
)

// Leaves has moved.
func Leaves[T any](tree any) []T { return trees.Leaves[T](tree) }

// Bytes has moved.
func Bytes[T any](values []T) []byte { return trees.Bytes(values) }

// DigestOf has moved.
func DigestOf[T byte | int32 | int64 | uint64 | float64](values []T) string {
	return trees.DigestOf(values)
}
