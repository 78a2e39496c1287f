// Package cluster owns running stages on other machines. Temporal schedules and retries; a bucket holds the data, the
// cache and the results, so only names pass through Temporal.
//
// The client walks the graph as any run does, and hands each heavy stage to a workflow. A worker runs the stage's own
// code. The machine that runs a training leads it: it has other workers run its search's starts and ranges of its
// E-step's chunks, if those are long, and combines the results in the usual order.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/plugins/contract"
)

// A site is what the client and the workers share.
type site struct {
	address, bucketURL, queue string

	temporal client.Client
	bucket   *bucket
}

// Main runs baum-cluster with some blocks.
func Main(registry contract.Registry) {
	var s site
	root := &cobra.Command{
		Use: "baum-cluster", Short: "Run baum's pipelines on many machines",
		Long: "TLS, the namespace and API keys come from Temporal's own variables, such as TEMPORAL_API_KEY and TEMPORAL_TLS_CLIENT_CERT_PATH.\n" +
			"A bucket's credentials come from the AWS_ variables.",
		Example: "  baum-cluster worker --temporal localhost:7233 --bucket s3://experiments\n  baum-cluster run --temporal localhost:7233 --bucket s3://experiments",
	}
	flags := root.PersistentFlags()
	flags.StringVar(&s.address, "temporal", "", "Temporal's `host:port` (default: TEMPORAL_ADDRESS); with none, run only shares the bucket as its cache")
	flags.StringVar(&s.bucketURL, "bucket", "", "the bucket's `URL`, s3://name or file:///folder (default: BAUM_BUCKET)")
	flags.StringVar(&s.queue, "queue", "baum", "the task queue's `name`")
	var inFlight int
	var splitAbove time.Duration
	var leads bool
	run := cli.RunCommand(registry, func(ctx context.Context, options *engine.Options) (func(), error) {
		if err := s.open(ctx); err != nil {
			return nil, err
		}
		if options.Store != nil {
			options.Store = s.bucket
		}
		if s.temporal == nil {
			return s.close, nil
		}
		lease, endLease := s.bucket.holdLease(ctx)
		if !leads {
			options.Jobs = max(1, inFlight)
		}
		options.Place = func(registry contract.Registry, checksums []string) contract.Registry {
			d := &dispatcher{site: &s, lease: lease, splitAbove: splitAbove, leads: leads, resumes: options.Store != nil && !options.Locked}
			d.build = sync.OnceValues(func() (string, error) { return buildOf(ctx, checksums) })
			return d.route(registry)
		}
		return func() { endLease(); s.close() }, nil
	})
	run.Example = "  baum-cluster run sweep.hcl --temporal localhost:7233 --bucket s3://experiments"
	run.Flags().IntVar(&inFlight, "in-flight", 64, "hand out this `many` stages at once")
	run.Flags().DurationVar(&splitAbove, "split-above", time.Second, "spread an E-step that takes one machine longer than this, and a search's starts that wait this long for a core")
	run.Flags().BoolVar(&leads, "lead", false, "run the stages here and spread only E-steps and starts, so that no worker needs all the rows")
	root.AddCommand(run, workerCommand(&s, registry))
	root.AddCommand(cli.CacheCommands(registry, func(ctx context.Context, options *engine.Options) (func(), error) {
		err := s.openBucket(ctx)
		options.Store = s.bucket
		return s.close, err
	})...)
	os.Exit(cli.Execute(root))
}

func (s *site) openBucket(ctx context.Context) (err error) {
	address := cmp.Or(s.bucketURL, os.Getenv("BAUM_BUCKET"))
	if address == "" {
		return cli.Usage(errors.New("name a bucket with --bucket or BAUM_BUCKET"))
	}
	s.bucket, err = openBucket(ctx, address)
	return err
}

// open opens the bucket, and connects to Temporal if there is an address.
func (s *site) open(ctx context.Context) error {
	if err := s.openBucket(ctx); err != nil {
		return err
	}
	options, err := envconfig.LoadDefaultClientOptions()
	options.HostPort = cmp.Or(s.address, options.HostPort)
	if err != nil || options.HostPort == "" {
		return err
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler)) // Failures that matter come back as errors.
	if s.temporal, err = client.DialContext(ctx, options); err != nil {
		return fmt.Errorf("cannot connect to Temporal at %s; check the address, and the TLS settings: %w", options.HostPort, err)
	}
	if _, err := s.builds(ctx); err != nil {
		return fmt.Errorf("cannot use Temporal at %s: %w", options.HostPort, err)
	}
	return nil
}

func (s *site) close() {
	if s.temporal != nil {
		s.temporal.Close()
	}
	s.bucket.Close()
}
