package networktest

import (
	"maps"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Object is a block's arguments or results.
type Object = map[string]any

// A Bench runs blocks for a test, and keeps their warnings.
type Bench struct {
	testing.TB
	contract.Unobserved
	Registry plugins.Registry
	Warnings []string
}

// Warn implements [contract.Observer].
func (b *Bench) Warn(message string) { b.Warnings = append(b.Warnings, message) }

// Try runs a block.
func (b *Bench) Try(kind, name string, arguments Object) (trees.Product, Object, error) {
	return b.Registry.Call(b.Context(), b, kind, name, arguments)
}

// Must runs a block that has to succeed.
func (b *Bench) Must(kind, name string, arguments Object) (trees.Product, Object) {
	b.Helper()
	product, results, err := b.Try(kind, name, arguments)
	if err != nil {
		b.Fatalf("%s %s: %v", kind, name, err)
	}
	return product, results
}

// Model defines a model.
func (b *Bench) Model(name string, arguments Object) trees.Product {
	b.Helper()
	product, _ := b.Must("model", name, arguments)
	return product
}

// Network defines one that fits a [Speaker], with some more arguments.
func (b *Bench) Network(components int, more Object) trees.Product {
	b.Helper()
	frame := b.Model("gmm", Object{"components": components, "covariance": "diagonal"})
	arguments := Object{
		"unit":   b.Model("hmm", Object{"states": States, "topology": "left_to_right", "emission": frame}),
		"filler": b.Model("hmm", Object{"states": 1, "emission": frame}),
	}
	maps.Copy(arguments, more)
	return b.Model("network", arguments)
}
