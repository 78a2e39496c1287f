package cluster

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// RunRound implements [em.Starter]. No one knows beforehand how long a start takes, so each waits for one of this
// machine's cores, and goes to the workers once it has waited for longer than is worth a trip.
func (s *spreader) RunRound(ctx context.Context, r *em.Round) ([]*em.Fit, error) {
	name, sent := callsFolder+uuid.NewString(), false
	send := sync.OnceValue(func() error {
		sent = true
		return s.sendRound(ctx, name, r)
	})
	fits := make([]*em.Fit, r.Count)
	err := parallel.EachOn(ctx, r.Count, r.Count, func(i int) (err error) {
		if s.takeCore() {
			defer func() { <-s.cores }()
			fits[i], err = r.Run(ctx, i)
			return err
		}
		if err := send(); err != nil {
			return outage{err}
		}
		if fits[i], err = s.startElsewhere(ctx, name, i); err != nil {
			return outage{err}
		}
		if fits[i] == nil {
			fits[i], err = r.Run(ctx, i) // Only here can the error name its row.
		}
		return err
	})
	if sent {
		s.bucket.discard(ctx, name)
	}
	return fits, err
}

// takeCore reports whether a core came free in time. An interrupt frees them all.
func (s *spreader) takeCore() bool {
	if s.above <= 0 {
		return false
	}
	select {
	case s.cores <- struct{}{}:
		return true
	case <-time.After(s.above):
		return false
	}
}

func (s *spreader) sendRound(ctx context.Context, name string, r *em.Round) error {
	w := &wire.Wire{Arrays: arrays{bucket: s.bucket, ctx: ctx}}
	packed, err := w.PackRound(r)
	if err != nil {
		return err
	}
	return s.bucket.values().Put(ctx, name, packed)
}

// startElsewhere has any worker run one start of a round in the bucket. One that ends in an error has no fit.
func (s *spreader) startElsewhere(ctx context.Context, round string, i int) (fit *em.Fit, err error) {
	t := s.ticket
	t.Round, t.Part, t.Trace = round, i, telemetry.Carry(ctx)
	defer s.bucket.discard(ctx, numbered(round, i))
	if _, err := s.await(ctx, startWorkflow, t, s.watch); err != nil {
		return nil, err
	}
	err = s.bucket.read(ctx, numbered(round, i), &fit)
	return fit, err
}

// runStart runs one start. It loads no rows but the search's sample.
func (n *node) runStart(ctx context.Context, t Ticket, _ *reporter) (string, error) {
	var packed wire.Round
	if err := n.bucket.read(ctx, t.Round, &packed); err != nil {
		return "", err
	}
	defer memory.Own().Free()
	w := &wire.Wire{Registry: n.registry, Arrays: arrays{n.bucket, ctx, t.Call}}
	round, err := w.UnpackRound(packed)
	if err != nil {
		return "", err
	}
	fit, err := round.Run(ctx, t.Part)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		fit = nil
	}
	return "", n.bucket.values().Put(ctx, numbered(t.Round, t.Part), fit)
}
