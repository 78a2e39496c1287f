package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// An outage is a failure of the cluster and not of the stage, so another attempt may do better.
type outage struct{ error }

// A lost error says that the bucket lacks what an attempt needs. Only the process that put it there can mend that.
type lost struct{ error }

const lostType = "lost"

var errAbandoned = final("the stage was dropped, since its client went silent", "abandoned")

func final(message, kind string) error {
	return temporal.NewNonRetryableApplicationError(message, kind, nil)
}

// guarded joins the client's trace, shows Temporal that the worker lives, and stops if the client does not.
func (n *node) guarded(name string, work func(context.Context, Ticket, *reporter) (string, error)) func(context.Context, Ticket) (string, error) {
	return func(ctx context.Context, t Ticket) (string, error) {
		ctx, span := otel.Tracer("github.com/baum-pipelines/baum/engine/cluster").Start(telemetry.Continue(ctx, t.Trace), "worker "+name)
		defer span.End()
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		r := resume(ctx)
		if r.fruitless() > mostFruitless {
			return "", final(fmt.Sprintf("%d workers in a row were lost on this stage; it may need more memory than they have", mostFruitless), "fruitless")
		}
		go every(ctx, time.Second/4, func() { activity.RecordHeartbeat(ctx, r.heartbeat()) })
		go every(ctx, time.Second, func() {
			if n.leases.lapsed(ctx, t.Lease) {
				stop(errAbandoned)
			}
		})
		result, err := work(ctx, t, r)
		if err == nil {
			return result, nil
		}
		span.SetStatus(codes.Error, "the work failed")
		activity.RecordHeartbeat(ctx, r.heartbeat())
		return "", r.verdict(err, context.Cause(ctx))
	}
}

// resume makes the reporter of an attempt.
func resume(ctx context.Context) *reporter {
	r := &reporter{ctx: ctx, attempt: activity.GetInfo(ctx).Attempt}
	var last []byte
	if activity.GetHeartbeatDetails(ctx, &last) == nil {
		_ = trees.Decode(last, &r.pulse) // This build wrote it.
	}
	return r
}

// verdict tells Temporal whether a failure is worth another attempt.
func (r *reporter) verdict(err, interruption error) error {
	_, isLost := errors.AsType[lost](err)
	switch {
	case errors.Is(interruption, errAbandoned):
		return errAbandoned
	case isLost:
		return final(err.Error(), lostType)
	case interruption == nil && r.fruitless() >= mostFruitless:
		return final(err.Error(), "fruitless")
	}
	return err
}

func every(ctx context.Context, period time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
			do()
		}
	}
}
