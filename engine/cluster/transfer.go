package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// A transfer moves this much between signs of life.
const piece = 1 << 18

// persist repeats a transfer that fails or stalls. The transfer calls alive whenever it gets on, and is allowed twice
// the silence after each stall, in case the line is only slow.
func (b *bucket) persist(ctx context.Context, name string, transfer func(ctx context.Context, alive func()) error) error {
	const mostTries = 8
	patience, pause := b.patience, backoff.NewExponentialBackOff()
	pause.InitialInterval = b.patience / 60
	_, err := backoff.Retry(ctx, func() (any, error) {
		try, stop := context.WithCancel(untraced(ctx))
		defer stop()
		watchdog := time.AfterFunc(patience, stop)
		defer watchdog.Stop()
		err := transfer(try, func() { watchdog.Reset(patience) })
		switch {
		case err == nil:
		case try.Err() != nil && ctx.Err() == nil:
			err = fmt.Errorf("the bucket was silent on %s for %v", name, patience)
			patience *= 2
		case isFinal(err):
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(mostTries), backoff.WithMaxElapsedTime(0))
	return err
}

// isFinal reports whether another try would get the same answer.
func isFinal(err error) bool {
	_, local := errors.AsType[*fs.PathError](err)
	return local || slices.Contains([]gcerrors.ErrorCode{gcerrors.NotFound, gcerrors.PermissionDenied, gcerrors.InvalidArgument}, gcerrors.Code(err))
}

// receive reads an object into the room that room gives for its size.
func (b *bucket) receive(ctx context.Context, name string, room func(size int64) []byte) (contents []byte, err error) {
	err = b.persist(ctx, name, func(ctx context.Context, alive func()) error {
		reader, err := b.NewReader(ctx, name, nil)
		if err != nil {
			return err
		}
		defer reader.Close()
		contents = room(reader.Size())
		for part := range slices.Chunk(contents, piece) {
			alive()
			if _, err := io.ReadFull(reader, part); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	})
	return contents, err
}

// Get implements [cache.Store].
func (b *bucket) Get(ctx context.Context, name string) ([]byte, error) {
	return b.receive(ctx, name, func(size int64) []byte { return make([]byte, size) })
}

// fill reads an object that must be there. One that is too short leaves zeros, for its digest to show.
func (b *bucket) fill(ctx context.Context, name string, contents []byte) error {
	_, err := b.receive(ctx, name, func(size int64) []byte { return contents[:min(size, int64(len(contents)))] })
	return needed(err)
}

// Put implements [cache.Store].
func (b *bucket) Put(ctx context.Context, name string, contents []byte) error {
	return b.persist(ctx, name, func(ctx context.Context, alive func()) error {
		ctx, abort := context.WithCancel(ctx)
		defer abort()
		writer, err := b.NewWriter(ctx, name, &blob.WriterOptions{ContentType: "application/octet-stream"})
		if err != nil {
			return err
		}
		for part := range slices.Chunk(contents, piece) {
			if _, err := writer.Write(part); err != nil {
				abort() // Or Close would keep what there is.
				_ = writer.Close()
				return err
			}
			alive()
		}
		return writer.Close()
	})
}

// Delete implements [cache.Store].
func (b *bucket) Delete(ctx context.Context, name string) error {
	ctx, stop := context.WithTimeout(untraced(ctx), b.patience)
	defer stop()
	return b.Bucket.Delete(ctx, name)
}

func (b *bucket) has(ctx context.Context, name string, size int) (there bool) {
	_ = b.persist(ctx, name, func(ctx context.Context, _ func()) error { // What is in doubt is sent again.
		attributes, err := b.Attributes(ctx, name)
		there = err == nil && attributes.Size == int64(size)
		return err
	})
	return there
}
