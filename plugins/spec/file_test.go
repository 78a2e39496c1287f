package spec_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
)

// waiting has parameters and checks them, which is all that a file asks of a density.
type waiting struct {
	model.Single
	Rate []float64 `baum:"rate"`
}

func (w *waiting) Prepare() error {
	if slices.Min(w.Rate) <= 0 {
		return errors.New("a rate must be above 0")
	}
	return nil
}

func (*waiting) StatisticsSize() int { return 0 }

type waitingArguments struct{}

func (*waitingArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return model.NewBank(shape, func() model.Single { return &waiting{Rate: []float64{1, 1}} })
}

var registry = contract.Registry{model.Declare[waitingArguments]("waiting", "The exponential density.")}

const sound = `{"format":"baum-model","version":1,"model":{"definition":{"model":"waiting","arguments":{}},
"features":[{"name":"a"},{"name":"b"}],"priors":[1],"parameters":[{"rate":[0.30000000000000004,2]}]}}`

func read(t *testing.T, text string) (*model.Trained, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m.model")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return spec.Read(registry, path)
}

func TestAFileKeepsEveryDigit(t *testing.T) {
	text := sound
	for range 2 {
		trained, err := read(t, text)
		if err != nil {
			t.Fatal(err)
		}
		var written bytes.Buffer
		err = trained.Write(&written)
		text = written.String()
		if err != nil || !strings.Contains(text, "[0.30000000000000004,2]") {
			t.Fatal(text, err)
		}
	}
}

func TestAnUnsoundFileIsRefusedByName(t *testing.T) {
	for want, text := range map[string]string{
		"is damaged":          sound[:60],
		"is not a baum model": strings.Replace(sound, "baum-model", "other", 1),
		"upgrade baum":        strings.Replace(sound, `"version":1`, `"version":2`, 1),
		"unheard":             strings.Replace(sound, "waiting", "unheard", 1),
		"in baum's place":     strings.Replace(sound, "waiting", "unheard", 1),
		"above 0":             strings.Replace(sound, ",2]", ",-2]", 1),
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "m.model") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
