package cluster

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A spreader is the [em.Executor] of the worker that runs a training. Where chunks run changes no bit, so it may
// decide that by the clock.
type spreader struct {
	*node
	ticket Ticket
	above  time.Duration
	parts  sync.Map // by step; 0 for one that stays here
}

// Begin keeps the tasks, so that this worker need not prepare them again for its own share.
func (s *spreader) Begin(tasks []*em.Task) error {
	s.tasks.Add(s.ticket.Call, tasks)
	return nil
}

// plan times a few chunks, and cuts a long step into parts that are each long enough to be worth a trip.
func (s *spreader) plan(ctx context.Context, own *em.Step, priors []float64) (parts int, err error) {
	const worthATrip, mostParts = 300 * time.Millisecond, 64
	tried, began := min(len(own.Chunks), runtime.GOMAXPROCS(0)), time.Now()
	if tried == len(own.Chunks) {
		return 0, nil
	}
	if _, err := expectEach(ctx, own, priors, 0, tried); err != nil {
		return 0, err
	}
	if whole := time.Since(began) * time.Duration(len(own.Chunks)) / time.Duration(tried); whole > s.above {
		parts = min(max(4, int(whole/worthATrip)), mostParts, len(own.Chunks))
	}
	return parts, nil
}

func (s *spreader) Expect(ctx context.Context, own *em.Step, priors, total []float64) (err error) {
	parts, planned := s.parts.Load(own)
	if !planned {
		if parts, err = s.plan(ctx, own, priors); err != nil {
			return err
		}
		s.parts.Store(own, parts)
	}
	if parts == 0 {
		return em.Threads{}.Expect(ctx, own, priors, total)
	}
	t := s.ticket
	t.Step, t.End, t.Parts, t.Trace = callsFolder+uuid.NewString(), len(own.Chunks), parts.(int), telemetry.Carry(ctx)
	if err := s.bucket.values().Put(ctx, t.Step, step{own.Index, own.Parameters(), priors}); err != nil {
		return outage{err}
	}
	defer func() { go s.bucket.discard(context.WithoutCancel(ctx), t.names()...) }()
	if _, err := s.await(ctx, stepWorkflow, t, nil); err != nil {
		return outage{err}
	}
	return s.collect(ctx, t, total)
}

// A share is the statistics of each chunk of a part. They stay apart, since a sum of sums would round differently.
type share struct {
	Statistics []byte
	Mistakes   []wire.Mistake
}

func (t Ticket) shareName() string { return fmt.Sprint(t.Step, "-", t.First) }

func (s *spreader) collect(ctx context.Context, t Ticket, total []float64) error {
	shares, failures := make([]share, t.Parts), make([]error, t.Parts)
	var reading sync.WaitGroup
	for i := range shares {
		reading.Go(func() { failures[i] = s.bucket.read(ctx, t.part(i).shareName(), &shares[i]) })
	}
	reading.Wait()
	if errors.Join(failures...) != nil {
		return outage{errors.Join(failures...)}
	}
	statistics := make([]float64, len(total))
	for _, one := range shares {
		if one.Mistakes != nil {
			return wire.Join(one.Mistakes, "")
		}
		for chunk := range slices.Chunk(one.Statistics, len(trees.Bytes(total))) {
			copy(trees.Bytes(statistics), chunk)
			for i, v := range statistics {
				total[i] += v
			}
		}
	}
	return nil
}

// names lists what an E-step puts in the bucket.
func (t Ticket) names() []string {
	names := []string{t.Step}
	for i := range t.Parts {
		names = append(names, t.part(i).shareName())
	}
	return names
}

func expectEach(ctx context.Context, own *em.Step, priors []float64, first, end int) ([]float64, error) {
	all := make([]float64, (end-first)*own.Size())
	return all, parallel.Each(ctx, end-first, func(i int) error { return own.Expect(ctx, first+i, priors, all[i*own.Size():][:own.Size()]) })
}

// A keeper stops a stage once its tasks are prepared.
type keeper struct {
	em.Threads
	tasks *[]*em.Task
}

func (k keeper) Begin(tasks []*em.Task) error {
	*k.tasks = tasks
	return errors.New("the tasks are kept")
}

func (n *node) tasksOf(ctx context.Context, t Ticket) ([]*em.Task, error) {
	return once(ctx, &n.preparing, t.Call, func(ctx context.Context) (tasks []*em.Task, err error) {
		if tasks, _ = n.tasks.Get(t.Call); tasks == nil {
			_, err = n.run(ctx, t, func(call) (contract.Observer, em.Executor) { return contract.Unobserved{}, keeper{tasks: &tasks} })
			if tasks == nil {
				return nil, errors.Join(errors.New("the training cannot be prepared"), err)
			}
		}
		n.tasks.Add(t.Call, tasks)
		return tasks, nil
	})
}

func (n *node) runChunks(ctx context.Context, t Ticket, _ *reporter) (string, error) {
	var s step
	tasks, err := n.tasksOf(ctx, t)
	if err == nil {
		err = n.bucket.read(ctx, t.Step, &s)
	}
	if err != nil {
		return "", err
	}
	m, err := tasks[s.Task].New()
	if err == nil {
		err = em.SetParameters(m, s.Members)
	}
	var statistics []float64
	if err == nil {
		statistics, err = expectEach(ctx, em.NewStep(tasks[s.Task], s.Task, m), s.Priors, t.First, t.End)
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", n.bucket.values().Put(ctx, t.shareName(), share{trees.Bytes(statistics), wire.Mistakes(err)})
}
