package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.temporal.io/api/enums/v1"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// buildOf names this executable and some plugins. Each build has task queues of its own, so a worker never runs
// another's stages, and workers of several builds can serve side by side.
func buildOf(ctx context.Context, checksums []string) (string, error) {
	executable, err := engine.Identify(ctx, cache.Cache{}, nil)
	if len(checksums) == 0 {
		return fmt.Sprintf("executable %.16s and no plugins", executable), err
	}
	return fmt.Sprintf("executable %.16s and plugins %.16s", executable, trees.Digest(slices.Sorted(slices.Values(checksums)))), err
}

func stageQueue(queue, build string) string { return queue + ": " + build }

// Chunks and starts have queues of their own, so that stages which wait for them cannot take every slot.
func chunkQueue(queue, build string) string { return stageQueue(queue, build) + ": chunks" }
func startQueue(queue, build string) string { return stageQueue(queue, build) + ": starts" }

// homeQueue has the chunks for one worker alone.
func homeQueue(queue, worker string) string { return queue + ": " + worker }

const having = " with "

// identity is how a worker appears to Temporal, and so to clients.
func identity(build string) string {
	host, _ := os.Hostname()
	return fmt.Sprint(os.Getpid(), "@", host, having, build)
}

// workers lists the identities of those that Temporal has heard from in the last few minutes.
func (s *site) workers(ctx context.Context) (identities []string, err error) {
	queue, err := s.temporal.DescribeTaskQueue(ctx, s.queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	for _, poller := range queue.GetPollers() {
		identities = append(identities, poller.GetIdentity())
	}
	return identities, err
}

// builds lists those of the workers.
func (s *site) builds(ctx context.Context) (builds []string, err error) {
	identities, err := s.workers(ctx)
	for _, identity := range identities {
		if _, build, ok := strings.Cut(identity, having); ok {
			builds = append(builds, build)
		}
	}
	slices.Sort(builds)
	return slices.Compact(builds), err
}

var errNoWorker = errors.New("there is no worker")

// findWorker says why no worker will take a build's stages, if that is so.
func (s *site) findWorker(ctx context.Context, build string) error {
	builds, err := s.builds(ctx)
	switch {
	case err != nil, slices.Contains(builds, build):
		return nil //nolint:nilerr // A run outlasts an outage.
	case len(builds) == 0:
		return errNoWorker
	}
	return fmt.Errorf("every worker refuses the work, since it needs the same executable and plugins: this run has %s; the workers have %s", build, strings.Join(builds, "; or "))
}
