package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

const (
	fileFormat  = "baum-model"
	fileVersion = 1
)

// stored is Trained without its methods, so that it converts to and from a tree as any struct does.
type stored Trained

// Stored implements [contract.Storable].
func (t *Trained) Stored() any {
	tree := storeDefinitions(trees.Of((*stored)(t))).(map[string]any)
	if len(t.Covariates) == 0 {
		delete(tree, "covariates")
	}
	if t.LabelType == "" {
		delete(tree, "label_type")
	}
	return tree
}

func storeDefinitions(tree any) any {
	return trees.Rewrite(tree, func(node any) any {
		if d, ok := node.(*Definition); ok {
			return map[string]any{"model": d.Type, "arguments": storeDefinitions(trees.Of(d.Arguments))}
		}
		return node
	})
}

// Restore implements [contract.Storable].
func (t *Trained) Restore(registry contract.Registry, tree any) error {
	var failure error
	tree = trees.Rewrite(tree, func(node any) any {
		object, _ := node.(map[string]any)
		name, isDefinition := object["model"].(string)
		if !isDefinition || object["arguments"] == nil {
			return node
		}
		definition, err := registry.Restore("model", name, object["arguments"])
		failure = cmp.Or(failure, err)
		return definition
	})
	if failure != nil {
		return failure
	}
	return trees.Bind(tree, (*stored)(t))
}

// Write writes a model file: JSON, with every digit of every number.
func (t *Trained) Write(w io.Writer) error {
	tree := t.Stored().(map[string]any)
	delete(tree, "seen")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(file{fileFormat, fileVersion, tree})
}

type file struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Model   any    `json:"model"`
}

// Read reads a model file. It starts no program: the registry must already hold the model's types.
func Read(registry contract.Registry, path string) (*Trained, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var f file
	switch err := json.Unmarshal(text, &f); {
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, or is not a baum model file: %w", path, err)
	case f.Format != fileFormat || f.Version < 1:
		return nil, fmt.Errorf("%s is not a baum model file", path)
	case f.Version > fileVersion:
		return nil, fmt.Errorf("%s has format version %d, and this baum reads up to %d; upgrade baum", path, f.Version, fileVersion)
	}
	t := new(Trained)
	if err = t.Restore(registry, f.Model); err == nil {
		err = cmp.Or(t.validate(), t.validateLineage(registry))
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %s", path, err.Error())
	}
	return t, nil
}

// validateLineage checks the parameters of the transforms that this process can restore.
func (t *Trained) validateLineage(registry contract.Registry) error {
	for _, step := range t.Lineage {
		if d := registry.Find("transform", step.Type); d == nil || d.Restore == nil {
			continue
		}
		if _, err := registry.Restore("transform", step.Type, step.Parameters); err != nil {
			return fmt.Errorf("its %s transform: %w", step.Type, err)
		}
	}
	return nil
}

// validate checks a model that comes from a file.
func (t *Trained) validate() error {
	if len(t.Features) == 0 {
		return errors.New("the model has no features")
	}
	if len(t.Classes) > 0 {
		if err := chance.NewTable(1, len(t.Classes), 0, false).Give(0, append([]float64{}, t.Priors...), "priors"); err != nil {
			return err
		}
	}
	if _, err := t.Model(); !errors.Is(err, ErrForeign) {
		return err
	}
	return nil
}
