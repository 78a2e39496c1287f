package cluster

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/golang-lru/v2/expirable"
)

// A client that is killed cancels nothing. So each keeps changing a lease in the bucket, and workers drop the stages of
// one whose lease stands still. No two clocks are compared.
const (
	renewEvery = 5 * time.Second
	leaseLasts = 30 * time.Second
)

// holdLease returns the name of a lease that lasts until end is called.
func (b *bucket) holdLease(ctx context.Context) (name string, end func()) {
	name = callsFolder + uuid.NewString()
	holding, stop := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for renewal := 1; ; renewal++ {
			select {
			case <-holding.Done():
				return
			case <-time.After(renewEvery):
				_ = b.values().Put(holding, name, renewal) // The next one may get through.
			}
		}
	}()
	return name, func() { stop(); <-done; b.discard(ctx, name) }
}

// A sighting is a lease's state, and when a worker first saw that.
type sighting struct {
	renewal        int
	since, checked time.Time
}

type leases struct {
	*bucket
	seen *expirable.LRU[string, sighting]
}

func newLeases(b *bucket) leases {
	return leases{b, expirable.NewLRU[string, sighting](1024, nil, time.Hour)}
}

// lapsed reports whether a client has gone. While the bucket is out of reach, none has.
func (l leases) lapsed(ctx context.Context, name string) bool {
	s, known := l.seen.Get(name)
	if time.Since(s.checked) > renewEvery {
		renewal := 0
		err := l.values().Read(ctx, name, &renewal)
		if !known || renewal != s.renewal || err != nil && !isAbsent(err) {
			s.renewal, s.since = renewal, time.Now()
		}
		s.checked = time.Now()
		l.seen.Add(name, s)
	}
	return s.checked.Sub(s.since) > leaseLasts
}
