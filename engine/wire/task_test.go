package wire_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// abroad works out each chunk as a worker would, and counts the bytes that the largest takes there.
type abroad struct {
	mutex   sync.Mutex
	largest int
}

func (a *abroad) Expect(ctx context.Context, step *em.Step, priors, total []float64) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var packer wire.Packer
	for i := range step.Chunks {
		arrays := new(shelf)
		packer.Arrays = arrays
		packed, err := packer.Pack(step, i, i+1)
		var portion wire.Portion
		var members []object
		if err := errors.Join(err, cross(packed, &portion), cross(step.Parameters(), &members)); err != nil {
			return err
		}
		there, err := (&wire.Wire{Registry: registry, Arrays: arrays}).UnpackPortion(portion, members)
		if err != nil {
			return err
		}
		if err := (em.Threads{}).Expect(ctx, there, priors, total); err != nil {
			return err
		}
		a.largest = max(a.largest, arrays.bytes)
	}
	return nil
}

func cross(value, dst any) error {
	encoded, err := trees.Encode(value)
	return errors.Join(err, trees.Decode(encoded, dst))
}

type training struct {
	model    trees.Product
	labels   string
	searched bool // by starts that may leave the machine
}

// trainings has one of each kind that [recordings] allow.
func trainings(t *testing.T) map[string]training {
	define := func(name string, arguments object) trees.Product {
		return call(t.Context(), t, "model", name, arguments)
	}
	gaussian, z := define("gaussian", object{}), []string{"z"}
	unit := define("hmm", object{"states": 2, "topology": "left_to_right", "emission": define("gmm", object{"components": 2})})
	parts := []object{{"model": define("categorical", object{}), "features": []string{"x"}}, {"model": define("poisson", object{}), "features": []string{"y"}}}
	return map[string]training{
		"mixture":      {define("gmm", object{"components": 2}), "ignore", true},
		"classes":      {define("gmm", object{"components": 2, "covariance": "tied"}), "classes", false},
		"known states": {define("hmm", object{"emission": gaussian}), "states", false},
		"symbols":      {define("hmm", object{"states": 2, "emission": define("independent", object{"parts": parts})}), "classes", false},
		"covariates":   {define("mixture", object{"components": 2, "component": define("poisson", object{"rate_on": z}), "weights_on": z}), "ignore", true},
		"transitions":  {define("hmm", object{"states": 2, "emission": gaussian, "transitions_on": z}), "ignore", true},
		"alphabet":     {define("hmm", object{"states": 2, "emission": define("independent", object{"parts": parts})}), "ignore", true},
		"chain":        {define("hmm", object{"states": 2, "topology": "left_to_right", "emission": gaussian}), "ignore", true},
		"network":      {define("network", object{"unit": unit}), "ignore", false},
		"durations":    {define("hmm", object{"states": 2, "emission": gaussian, "duration": define("poisson", object{})}), "ignore", true},
		"lags":         {define("hmm", object{"states": 2, "emission": define("gaussian", object{"lags": 1})}), "ignore", true},
	}
}

func TestAPortionGivesTheSameBitsFromItsOwnRowsAlone(t *testing.T) {
	set := recordings()
	for name, c := range trainings(t) {
		t.Run(name, func(t *testing.T) {
			arguments := object{"model": c.model, "data": set, "labels": c.labels, "em": object{"restarts": 1, "max_iterations": 8}}
			var workers abroad
			there := call(em.WithExecutor(t.Context(), &workers), t, "train", "", arguments)
			if there.Digest() != call(t.Context(), t, "train", "", arguments).Digest() {
				t.Error("the models differ")
			}
			const bytesInARow = 7 * 8
			if workers.largest == 0 || workers.largest > set.Rows()*bytesInARow/3 {
				t.Errorf("a chunk of the %d rows takes %d bytes", set.Rows(), workers.largest)
			}
		})
	}
}

// startsAbroad runs each start as a worker would, and counts them.
type startsAbroad struct {
	em.Threads
	starts atomic.Int32
}

func (a *startsAbroad) RunRound(ctx context.Context, r *em.Round) ([]*em.Fit, error) {
	arrays := new(shelf)
	packed, err := (&wire.Wire{Arrays: arrays}).PackRound(r)
	if err != nil {
		return nil, err
	}
	fits := make([]*em.Fit, r.Count)
	for i := range fits {
		var round wire.Round
		if err := cross(packed, &round); err != nil {
			return nil, err
		}
		there, err := (&wire.Wire{Registry: registry, Arrays: arrays}).UnpackRound(round)
		if err != nil {
			return nil, err
		}
		fit, err := there.Run(ctx, i)
		if err := errors.Join(err, cross(fit, &fits[i])); err != nil {
			return nil, err
		}
		a.starts.Add(1)
	}
	return fits, nil
}

func TestAStartGivesTheSameBitsElsewhere(t *testing.T) {
	set := recordings().Select(func(row int) bool { return row < 500 })
	for name, c := range trainings(t) {
		t.Run(name, func(t *testing.T) {
			outcome := func(ctx context.Context) string {
				arguments := object{"model": c.model, "data": set, "labels": c.labels, "em": object{"max_iterations": 12}}
				trained, results, err := registry.Call(ctx, contract.Unobserved{}, "train", "", arguments)
				if err != nil {
					t.Fatal(err)
				}
				return trees.Digest(trained, results)
			}
			var workers startsAbroad
			if outcome(em.WithExecutor(t.Context(), &workers)) != outcome(t.Context()) {
				t.Error("the results differ")
			}
			if starts := workers.starts.Load(); starts > 0 != c.searched {
				t.Error(starts, "starts went abroad")
			}
		})
	}
}
