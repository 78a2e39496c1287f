package cluster

import (
	"errors"
	"math"
	"testing"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/plugins/contract"
)

// throughTemporal hands on a heartbeat as the SDK does.
func throughTemporal(t *testing.T, r *reporter) pulse {
	payloads, err := converter.GetDefaultDataConverter().ToPayloads(r.heartbeat())
	if err != nil {
		t.Fatal(err)
	}
	return pulseOf(payloads)
}

func TestAHeartbeatHoldsNaN(t *testing.T) {
	r := new(reporter)
	r.Progress(contract.Progress{Iteration: 3, Objective: math.NaN()})
	if recent := throughTemporal(t, r).Recent; len(recent) != 1 || recent[0].Iteration != 3 || !math.IsNaN(recent[0].Objective) {
		t.Error(recent)
	}
}

func TestOnlyFailuresSinceTheLastProgressCount(t *testing.T) {
	const advancing = 25
	var last pulse
	for attempt := int32(1); attempt < 100; attempt++ {
		r := &reporter{ctx: t.Context(), attempt: attempt, pulse: last, checkpoints: &cache.Progress{}}
		if attempt <= advancing {
			r.Progress(contract.Progress{Iteration: int(attempt)})
		}
		r.Save("em", nil)
		last = throughTemporal(t, r)
		if _, final := errors.AsType[*temporal.ApplicationError](r.verdict(errors.New("the bucket is down"), nil)); final {
			if attempt != advancing+mostFruitless {
				t.Error("gave up in attempt", attempt)
			}
			return
		}
	}
	t.Error("never gave up")
}
