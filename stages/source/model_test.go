package source_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages"
)

// modelFiles trains a model of each sort, behind transforms that have parameters too.
func modelFiles(t testing.TB) (files []string) {
	call := func(kind, name string, arguments object) trees.Product {
		t.Helper()
		product, _, err := stages.All().Call(t.Context(), contract.Unobserved{}, kind, name, arguments)
		if err != nil {
			t.Fatal(err)
		}
		return product
	}
	text := "x,y,word,class\n"
	for i := range 60 {
		text += fmt.Sprintf("%d,%d,w%d,c%d\n", i*i%17, i*7%11, i*i%3, i/30)
	}
	path := save(t, t.TempDir(), "rows.csv", text)
	numbers := call("source", "csv", object{"path": path, "features": []string{"x", "y"}, "label": "class"})
	words := call("source", "csv", object{"path": path, "features": []string{"word"}})
	turned := call("transform", "pca", object{"data": call("transform", "standardize", object{"data": numbers}), "components": 2})
	for _, pair := range [][2]trees.Product{
		{call("model", "gmm", object{"components": 2}), turned},
		{call("model", "logistic", object{}), numbers},
		{call("model", "hmm", object{"states": 2}), words},
		{call("model", "hmm", object{"states": 2, "emission": call("model", "gaussian", object{})}), call("source", "csv", object{"path": path, "features": []string{"x"}})},
	} {
		var file bytes.Buffer
		trained := call("train", "", object{"model": pair[0], "data": pair[1], "em": object{"restarts": 1, "max_iterations": 2}})
		if err := trained.(*model.Trained).Write(&file); err != nil {
			t.Fatal(err)
		}
		files = append(files, file.String())
	}
	return files
}

// eachNode visits every value below one, with a function that replaces it.
func eachNode(node any, path string, visit func(path string, value any, set func(any))) {
	switch node := node.(type) {
	case map[string]any:
		for name, value := range node {
			visit(path+"."+name, value, func(v any) { node[name] = v })
			eachNode(value, path+"."+name, visit)
		}
	case []any:
		for i, value := range node {
			visit(fmt.Sprintf("%s[%d]", path, i), value, func(v any) { node[i] = v })
			eachNode(value, fmt.Sprintf("%s[%d]", path, i), visit)
		}
	}
}

func TestAModelFileWithAMissingParameterIsRefused(t *testing.T) {
	dir, registry := t.TempDir(), stages.All()
	row := data.NewOrigin(1).Adopt(data.Set{Features: data.NumberFeatures("x", "y"), Values: []float64{1, 2}})
	for _, text := range modelFiles(t) {
		if _, err := spec.Read(registry, save(t, dir, "sound", text)); err != nil {
			t.Fatal(err)
		}
		var file any
		if err := json.Unmarshal([]byte(text), &file); err != nil {
			t.Fatal(err)
		}
		eachNode(file, "", func(path string, value any, set func(any)) {
			if strings.Contains(path, "._") || !strings.Contains(path, "parameters") {
				return
			}
			for _, nothing := range []any{nil, []any{}, object{}} {
				set(nothing)
				damaged, _ := json.Marshal(file)
				trained, err := spec.Read(registry, save(t, dir, "damaged", string(damaged)))
				if err == nil && len(trained.Lineage) > 0 { // A transform's sizes are checked when it meets data.
					_, err = trained.Prepare(t.Context(), registry, row)
				}
				if err == nil && fmt.Sprint(nothing) != fmt.Sprint(value) {
					t.Errorf("%s may be %v", path, nothing)
				}
			}
			set(value)
		})
	}
}

func FuzzModel(f *testing.F) {
	for _, text := range modelFiles(f) {
		f.Add(text)
	}
	registry := stages.All()
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = spec.Read(registry, save(t, t.TempDir(), "file", text)) // It may refuse, but never panic.
	})
}
