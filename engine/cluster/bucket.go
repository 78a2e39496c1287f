package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
	"gocloud.dev/blob"
	_ "gocloud.dev/blob/fileblob" // file://
	_ "gocloud.dev/blob/s3blob"   // s3://
	"gocloud.dev/gcerrors"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/cli"
)

// The folders of a bucket, beside the cache's.
const (
	arraysFolder = "arrays/"
	callsFolder  = "calls/"
)

// A bucket is a [cache.Store] that outlasts stalls and passing faults.
type bucket struct {
	*blob.Bucket
	patience time.Duration // for a transfer that makes no headway
	shelf    *shelf
}

func openBucket(ctx context.Context, address string) (*bucket, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User != nil || strings.Contains(parsed.Query().Get("endpoint"), "@") {
		return nil, cli.Usage(errors.New("--bucket must be a URL without credentials; give those in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"))
	}
	if parsed.Scheme != "s3" && parsed.Scheme != "file" {
		return nil, cli.Usage(fmt.Errorf("--bucket must be s3://name or file:///folder, not %q", address))
	}
	query := parsed.Query()
	if parsed.Scheme == "s3" {
		// Every item has a digest of its own, and the SDK logs each answer that lacks a checksum.
		query.Set("response_checksum_validation", "when_required")
	} else {
		query.Set("no_tmp_dir", "true") // A file cannot be renamed from another device.
		query.Set("metadata", "skip")   // Its second file is not replaced in one step.
	}
	parsed.RawQuery = query.Encode()
	const patience = 30 * time.Second
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	opened, err := blob.OpenBucket(ctx, parsed.String())
	found := false
	if err == nil {
		found, err = opened.IsAccessible(untraced(ctx))
	}
	if err != nil {
		return nil, fmt.Errorf("the bucket %s cannot be opened; check that it exists, and the credentials: %w", address, err)
	}
	if !found {
		return nil, fmt.Errorf("the bucket %s does not exist", address)
	}
	return &bucket{Bucket: opened, patience: patience, shelf: newShelf()}, nil
}

// untraced keeps the bucket's own spans out of the trace: they would outnumber the stages, and show a miss as an error.
func untraced(ctx context.Context) context.Context {
	return trace.ContextWithSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{1}}))
}

func (b *bucket) values() cache.Cache { return cache.Cache{Store: b} }

func isAbsent(err error) bool { return gcerrors.Code(err) == gcerrors.NotFound }

// read gets a value that must be there.
func (b *bucket) read(ctx context.Context, name string, dst any) error {
	return needed(b.values().Read(ctx, name, dst))
}

func needed(err error) error {
	if isAbsent(err) {
		return lost{fmt.Errorf("the client and every worker need the same --bucket: %w", err)}
	}
	return err
}

// discard deletes values, for a moment even after an interrupt.
func (b *bucket) discard(ctx context.Context, names ...string) {
	ctx, stop := outlive(ctx)
	defer stop()
	for _, name := range names {
		b.values().Delete(ctx, name)
	}
}

// outlive returns a context that ends just after another does.
func outlive(ctx context.Context) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(250*time.Millisecond, cancel) })
	return longer, func() { forget(); cancel() }
}
