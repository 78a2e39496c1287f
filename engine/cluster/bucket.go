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
	"golang.org/x/sync/singleflight"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/wire"
)

// The folders of a bucket, beside the cache's.
const (
	arraysFolder = "arrays/"
	callsFolder  = "calls/"
)

// A bucket is a [cache.Store], and keeps arrays by their contents.
type bucket struct {
	*blob.Bucket
	held    *expirable.LRU[string, []byte] // arrays that are both here and there
	loading singleflight.Group
}

func openBucket(ctx context.Context, address string) (*bucket, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User != nil || strings.Contains(parsed.Query().Get("endpoint"), "@") {
		return nil, cli.Usage(errors.New("--bucket must be a URL without credentials; give those in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"))
	}
	if query := parsed.Query(); parsed.Scheme == "s3" {
		// Every item has a digest of its own, and the SDK logs each answer that lacks a checksum.
		query.Set("response_checksum_validation", "when_required")
		parsed.RawQuery = query.Encode()
	}
	opened, err := blob.OpenBucket(ctx, parsed.String())
	if err != nil {
		return nil, err
	}
	if found, err := opened.IsAccessible(untraced(ctx)); !found {
		return nil, errors.Join(fmt.Errorf("the bucket %s does not exist, or cannot be reached", address), err)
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

// read gets a value that must be there.
func (b *bucket) read(ctx context.Context, name string, dst any) error {
	if !b.values().Get(ctx, name, dst) {
		return fmt.Errorf("%s is missing or damaged; the client and every worker need the same --bucket", name)
	}
	return nil
}

// arrays is the bucket as a [wire.Arrays].
type arrays struct {
	*bucket
	ctx context.Context
}

func (a arrays) Put(contents []byte) (string, error) {
	name := arraysFolder + plugins.DigestOf(contents)
	_, err := a.once(name, func() ([]byte, error) {
		if there, err := a.Exists(untraced(a.ctx), name); there || err != nil {
			return contents, err
		}
		return contents, a.bucket.Put(a.ctx, name, contents)
	})
	return name, err
}

func (a arrays) Get(name string, size int) ([]byte, error) {
	return a.once(name, func() ([]byte, error) {
		reader, err := a.NewReader(untraced(a.ctx), name, nil)
		if err != nil {
			return nil, err
		}
		defer reader.Close()
		contents := wire.Room(size)
		if _, err := io.ReadFull(reader, contents); err != nil {
			return nil, err
		}
		if name != arraysFolder+plugins.DigestOf(contents) {
			return nil, fmt.Errorf("%s is damaged; delete it from the bucket", name)
		}
		return contents, nil
	})
}

// once moves an array one time, however many stages want it.
func (a arrays) once(name string, move func() ([]byte, error)) ([]byte, error) {
	moved, err, _ := a.loading.Do(name, func() (any, error) {
		contents, held := a.held.Get(name)
		var err error
		if !held {
			contents, err = move()
		}
		if err == nil {
			a.held.Add(name, contents)
		}
		return contents, err
	})
	return moved.([]byte), err
}
