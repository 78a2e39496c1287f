package wire_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages"
)

type object = map[string]any

var registry = stages.All()

// A shelf keeps arrays, and counts their bytes.
type shelf struct {
	arrays [][]byte
	bytes  int
}

func (s *shelf) Put(contents []byte) (string, error) {
	s.arrays = append(s.arrays, append(wire.Room(len(contents))[:0], contents...))
	s.bytes += len(contents)
	return strconv.Itoa(len(s.arrays) - 1), nil
}

func (s *shelf) Get(name string, _ int) ([]byte, error) {
	i, err := strconv.Atoi(name)
	return s.arrays[i], err
}

func call(ctx context.Context, t *testing.T, kind, name string, arguments object) trees.Product {
	t.Helper()
	product, _, err := registry.Call(ctx, contract.Unobserved{}, kind, name, arguments)
	if err != nil {
		t.Fatal(err)
	}
	return product
}

// recordings is a view of sequences of counts with gaps, weights, a covariate, transcripts, and labels of which some are missing.
func recordings() *data.Set {
	const sequences, length = 200, 30
	random := rand.New(rand.NewPCG(1, 2))
	set := data.Set{Features: data.NumberFeatures("x", "y"), Covariates: data.Named("z"), Gaps: true}
	labels := data.NewText("label", []string{"a", "b"}, sequences*length)
	var weights []float64
	for row := range sequences * length {
		sequence := row / length
		set.Values = append(set.Values, float64(random.IntN(9)+sequence%2), float64(random.IntN(5)))
		set.CovariateValues = append(set.CovariateValues, 50+random.NormFloat64())
		weights = append(weights, float64(1+sequence%3))
		labels.Integers[row] = []int64{0, 1, 0, 1, data.Null}[sequence%5]
		if row%97 == 5 {
			set.Values[2*row] = math.NaN()
		}
	}
	for sequence := range int32(sequences + 1) {
		set.Starts = append(set.Starts, sequence*length)
	}
	origin := data.NewOrigin(set.Rows(), labels)
	origin.Weights = weights
	origin.Transcript = data.NewText("words", []string{"one two", "two", "two one one"}, set.Rows())
	for row := range origin.Transcript.Integers {
		origin.Transcript.Integers[row] = int64(row / length % 3)
	}
	origin.SetLabel(labels)
	origin.Locate = func(record int) string { return fmt.Sprint("rows.csv, line ", record+2) }
	return origin.Adopt(set).Select(func(row int) bool { return row%length < 20+row/length%10 })
}

func TestASetCrossesWithItsRowsAndPlaces(t *testing.T) {
	arrays, sent := new(shelf), recordings()
	here := &wire.Wire{Registry: registry, Arrays: arrays, Carried: true}
	encoded, err := here.Encode(object{"data": sent})
	tree, decodeErr := (&wire.Wire{Registry: registry, Arrays: arrays, Serving: true}).Decode(encoded)
	if err := errors.Join(err, decodeErr); err != nil {
		t.Fatal(err)
	}
	got := tree.(object)["data"].(*data.Set)
	if got.Seal().Digest() != sent.Seal().Digest() || !slices.Equal(got.Origin.Labels, sent.Origin.Labels) || !slices.Equal(got.Origin.Carried, []string{"label"}) {
		t.Error("the set has changed")
	}
	if place := here.Locate(got.Place(20)); place != "rows.csv, line 32" {
		t.Error(place)
	}
}

func TestTheCacheKeepsModelsAndMakesSetsAgain(t *testing.T) {
	set := recordings()
	trained := call(t.Context(), t, "train", "", object{"model": call(t.Context(), t, "model", "gaussian", object{}), "data": set, "labels": "ignore"})
	type holder struct {
		Model *model.Trained `baum:",product"`
	}
	stored, err := wire.Store(trees.Of([]any{holder{trained.(*model.Trained)}, set.Result()}))
	var remade []string
	tree, recallErr := wire.Recall(stored, registry, func(digest string) (trees.Product, error) {
		remade = append(remade, digest)
		return set, nil
	})
	if err := errors.Join(err, recallErr); err != nil {
		t.Fatal(err)
	}
	for i, want := range []trees.Product{trained, set} {
		if got, err := trees.References(tree)[i].Load(); err != nil || got.Digest() != want.Digest() {
			t.Error("the", want.Noun(), "has changed:", err)
		}
	}
	if !slices.Equal(remade, []string{set.Digest()}) {
		t.Error("made again:", remade)
	}
}
