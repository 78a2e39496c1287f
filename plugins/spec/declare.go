package spec

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/trees"
)

type blockArguments[A any] struct {
	Arguments      A              `baum:",inline"`
	Initialization Initialization `baum:"initialization,block" help:"Where EM starts. A model that is given every parameter needs no training."`
}

type blockResults struct {
	Definition *Definition `baum:",product"`
	Type       string      `baum:"type" help:"The type of model."`
}

// Declare declares a model block. *A is a [Density] or a [Family], and its tagged fields are the block's arguments.
func Declare[A any](name, help string) *contract.Declaration {
	d := contract.Declare("model", name, help, func(_ context.Context, run *contract.Run, a *blockArguments[A]) (blockResults, error) {
		if err := a.load(run.Dir); err != nil {
			return blockResults{}, err
		}
		definition := &Definition{name, &a.Arguments, a.Initialization}
		return blockResults{definition, name}, definition.check()
	})
	d.Pure = true
	d.Restore = func(tree any) (any, error) {
		arguments := new(A)
		return &Definition{Type: name, Arguments: arguments}, trees.Bind(tree, arguments)
	}
	return d
}

// Reads implements [contract.Reader].
func (a *blockArguments[A]) Reads(dir string) ([]disk.File, error) {
	if loader, ok := any(&a.Arguments).(Loader); ok {
		return loader.Reads(dir)
	}
	return nil, nil
}

func (a *blockArguments[A]) load(dir string) error {
	files, err := a.Reads(dir)
	if err != nil || files == nil {
		return err
	}
	return any(&a.Arguments).(Loader).Load(files)
}
