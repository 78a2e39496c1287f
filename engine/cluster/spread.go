package cluster

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A spreader is the [em.Executor] and [em.Starter] of the machine that leads a training. Where work runs changes no
// bit, so it may decide that by the clock.
type spreader struct {
	*site
	ticket Ticket
	above  time.Duration
	watch  watcher
	cores  chan struct{} // one for each start that runs here

	mutex sync.Mutex
	plans map[*em.Step]*plan
}

func (s *site) newSpreader(t Ticket, above time.Duration, watch watcher) *spreader {
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	return &spreader{site: s, ticket: t, above: above, watch: watch, cores: cores, plans: map[*em.Step]*plan{}}
}

// A plan says how a step is spread. One with no parts stays here.
type plan struct {
	portions string // how the names of its parts' data start
	parts    int
	size     int // of a part's statistics, in bytes
	homes    homes
	seen     roll
}

func numbered(name string, part int) string { return fmt.Sprint(name, "-", part) }

// Expect implements [em.Executor].
func (s *spreader) Expect(ctx context.Context, own *em.Step, priors, total []float64) error {
	p, err := s.planFor(ctx, own, priors)
	if err != nil {
		return err
	}
	if p.parts == 0 {
		return em.Threads{}.Expect(ctx, own, priors, total)
	}
	s.welcome(ctx, p)
	began := time.Now()
	sum, statistics := slices.Clone(total), make([]float64, len(total))
	var notes []note
	err = s.gather(ctx, p, step{own.Parameters(), priors}, func(one share) {
		notes = append(notes, one.Note)
		for chunk := range slices.Chunk(one.Statistics, len(trees.Bytes(sum))) {
			copy(trees.Bytes(statistics), chunk)
			for i, v := range statistics {
				sum[i] += v
			}
		}
	})
	if err != nil {
		return outage{err}
	}
	p.homes = settle(notes, time.Since(began))
	if slices.ContainsFunc(notes, func(one note) bool { return one.Failed }) {
		return em.Threads{}.Expect(ctx, own, priors, total) // Only here can the error name its row.
	}
	copy(total, sum)
	return nil
}

// planFor plans a step when it first comes, and puts the data of its parts into the bucket.
func (s *spreader) planFor(ctx context.Context, own *em.Step, priors []float64) (*plan, error) {
	s.mutex.Lock()
	p, known := s.plans[own]
	s.mutex.Unlock()
	if known {
		return p, nil
	}
	parts, err := s.countParts(ctx, own, priors)
	if err != nil {
		return p, err
	}
	p = &plan{portions: callsFolder + uuid.NewString(), parts: parts, seen: roll{}}
	p.size = 8 * own.Size() * (len(own.Chunks)/max(1, parts) + 1)
	s.mutex.Lock()
	s.plans[own] = p
	s.mutex.Unlock()
	packer := wire.Packer{Arrays: arrays{bucket: s.bucket, ctx: ctx}}
	for part := range parts {
		portion, err := packer.Pack(own, part*len(own.Chunks)/parts, (part+1)*len(own.Chunks)/parts)
		if err == nil {
			err = s.bucket.values().Put(ctx, numbered(p.portions, part), portion)
		}
		if err != nil {
			return nil, outage{err}
		}
	}
	return p, nil
}

// countParts times a few chunks, and cuts a long step into parts that are each long enough to be worth a trip.
func (s *spreader) countParts(ctx context.Context, own *em.Step, priors []float64) (int, error) {
	const worthATrip, mostParts = 300 * time.Millisecond, 64
	tried := min(len(own.Chunks), runtime.GOMAXPROCS(0))
	if tried == len(own.Chunks) {
		return 0, nil
	}
	began := time.Now()
	if _, err := expectEach(ctx, own, priors, tried); err != nil {
		return 0, err
	}
	whole := time.Since(began) * time.Duration(len(own.Chunks)) / time.Duration(tried)
	if whole <= s.above {
		return 0, nil
	}
	return min(max(4, int(whole/worthATrip)), mostParts, len(own.Chunks)), nil
}

// close takes the plans out of the bucket.
func (s *spreader) close(ctx context.Context) {
	for _, p := range s.plans {
		for part := range p.parts {
			s.bucket.discard(ctx, numbered(p.portions, part))
		}
	}
}

// welcome deals the parts out anew if a worker has joined, since that one is home to none.
func (s *spreader) welcome(ctx context.Context, p *plan) {
	if p.homes.Of == nil && len(p.seen) > 0 {
		return
	}
	workers, _ := s.workers(ctx) // A missed look is no loss.
	if p.seen.add(workers) {
		p.homes = homes{}
	}
}

// gather has the workers do each part of a step, and hands on their shares in order.
func (s *spreader) gather(ctx context.Context, p *plan, parameters step, use func(share)) error {
	t := s.ticket
	t.Step, t.Portions, t.Parts, t.Trace = callsFolder+uuid.NewString(), p.portions, p.parts, telemetry.Carry(ctx)
	t.Homes = p.homes
	if err := s.bucket.values().Put(ctx, t.Step, parameters); err != nil {
		return err
	}
	names := make([]string, p.parts)
	for part := range names {
		names[part] = numbered(t.Step, part)
	}
	defer func() { go s.bucket.discard(context.WithoutCancel(ctx), append(names, t.Step)...) }()
	if _, err := s.await(ctx, stepWorkflow, t, s.watch); err != nil {
		return err
	}
	const mostBytes = 64 << 20 // of the shares that are read at once
	for some := range slices.Chunk(names, max(1, mostBytes/p.size)) {
		shares := make([]share, len(some))
		err := parallel.EachOn(ctx, len(some), len(some), func(i int) error { return s.bucket.read(ctx, some[i], &shares[i]) })
		if err != nil {
			return err
		}
		for _, one := range shares {
			use(one)
		}
	}
	return nil
}

// expectEach gives the statistics of a step's first chunks, one after another.
func expectEach(ctx context.Context, own *em.Step, priors []float64, chunks int) ([]float64, error) {
	size := own.Size()
	all := make([]float64, chunks*size)
	return all, parallel.Each(ctx, chunks, func(i int) error { return own.Expect(ctx, i, priors, all[i*size:][:size]) })
}

// runChunks does one part of a step. It loads no rows but that part's.
func (n *node) runChunks(ctx context.Context, t Ticket, _ *reporter) (string, error) {
	var parameters step
	if err := n.bucket.read(ctx, t.Step, &parameters); err != nil {
		return "", err
	}
	var portion wire.Portion
	if err := n.bucket.read(ctx, numbered(t.Portions, t.Part), &portion); err != nil {
		return "", err
	}
	defer memory.Own().Free()
	w := &wire.Wire{Registry: n.registry, Arrays: arrays{n.bucket, ctx, t.Call}}
	own, err := w.UnpackPortion(portion, parameters.Members)
	if err != nil {
		return "", err
	}
	statistics, err := expectEach(ctx, own, parameters.Priors, len(own.Chunks))
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	budget, _ := memory.Budget()
	size := len(trees.Bytes(own.Task.Data.Values)) + len(trees.Bytes(own.Task.Data.CovariateValues))
	one := share{trees.Bytes(statistics), note{Failed: err != nil, Worker: n.name, Cramped: int64(size*t.Parts) > budget}}
	return "", n.bucket.values().Put(ctx, numbered(t.Step, t.Part), one)
}
