package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"go.opentelemetry.io/otel/trace"
	"gocloud.dev/blob"
	_ "gocloud.dev/blob/fileblob" // file://
	_ "gocloud.dev/blob/s3blob"   // s3://
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/singleflight"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// The folders of a bucket, beside the cache's.
const (
	arraysFolder = "arrays/"
	callsFolder  = "calls/"
)

// A bucket is a [cache.Store], and keeps arrays by their contents.
type bucket struct {
	*blob.Bucket
	held   *expirable.LRU[string, []byte] // arrays that were read lately
	moving singleflight.Group
}

func openBucket(ctx context.Context, address string) (*bucket, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User != nil || strings.Contains(parsed.Query().Get("endpoint"), "@") {
		return nil, cli.Usage(errors.New("--bucket must be a URL without credentials; give those in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"))
	}
	if parsed.Scheme != "s3" && parsed.Scheme != "file" {
		return nil, cli.Usage(fmt.Errorf("--bucket must be s3://name or file:///folder, not %q", address))
	}
	if query := parsed.Query(); parsed.Scheme == "s3" {
		// Every item has a digest of its own, and the SDK logs each answer that lacks a checksum.
		query.Set("response_checksum_validation", "when_required")
		parsed.RawQuery = query.Encode()
	}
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
	return &bucket{Bucket: opened, held: expirable.NewLRU[string, []byte](256, nil, 10*time.Minute)}, nil
}

// untraced keeps the bucket's own spans out of the trace: they would outnumber the stages, and show a miss as an error.
func untraced(ctx context.Context) context.Context {
	return trace.ContextWithSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{1}}))
}

// Get implements [cache.Store].
func (b *bucket) Get(ctx context.Context, name string) ([]byte, error) {
	return b.ReadAll(untraced(ctx), name)
}

// Delete implements [cache.Store].
func (b *bucket) Delete(ctx context.Context, name string) error {
	return b.Bucket.Delete(untraced(ctx), name)
}

// Put implements [cache.Store].
func (b *bucket) Put(ctx context.Context, name string, contents []byte) error {
	return b.WriteAll(untraced(ctx), name, contents, &blob.WriterOptions{ContentType: "application/octet-stream"})
}

func (b *bucket) values() cache.Cache { return cache.Cache{Store: b} }

func isAbsent(err error) bool { return gcerrors.Code(err) == gcerrors.NotFound }

// read gets a value that must be there.
func (b *bucket) read(ctx context.Context, name string, dst any) error {
	err := b.values().Read(ctx, name, dst)
	if isAbsent(err) {
		return fmt.Errorf("the client and every worker need the same --bucket: %w", err)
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

// arrays is the bucket as a [wire.Arrays].
type arrays struct {
	*bucket
	ctx context.Context
}

func (a arrays) Put(contents []byte) (string, error) {
	name := arraysFolder + trees.DigestOf(contents)
	_, err := once(a.ctx, &a.moving, "put "+name, func(ctx context.Context) (any, error) {
		if there, err := a.Attributes(ctx, name); err == nil && there.Size == int64(len(contents)) {
			return nil, nil
		}
		return nil, a.bucket.Put(ctx, name, contents)
	})
	return name, err
}

func (a arrays) Get(name string, size int) ([]byte, error) {
	return once(a.ctx, &a.moving, name, func(ctx context.Context) (contents []byte, err error) {
		contents, held := a.held.Get(name)
		if !held {
			if contents, err = a.download(ctx, name, size); err != nil {
				return nil, err
			}
		}
		a.held.Add(name, contents)
		return contents, nil
	})
}

func (b *bucket) download(ctx context.Context, name string, size int) ([]byte, error) {
	reader, err := b.NewReader(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	contents := wire.Room(size)
	if _, err := io.ReadFull(reader, contents); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if name != arraysFolder+trees.DigestOf(contents) {
		b.discard(ctx, name)
		return nil, fmt.Errorf("%s was damaged in the bucket, and is now deleted; run again", name)
	}
	return contents, nil
}

// once does some work one time, however many stages wait for it. One that gives up leaves it to the others.
func once[T any](ctx context.Context, group *singleflight.Group, key string, work func(context.Context) (T, error)) (result T, err error) {
	select {
	case done := <-group.DoChan(key, func() (made any, err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = blame.Recovered(fault)
			}
		}()
		return work(untraced(context.WithoutCancel(ctx)))
	}):
		result, _ = done.Val.(T)
		return result, done.Err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}
