package cache

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/stamp"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// DigestFiles hashes files' names and contents. It reads them only if their stamp is new.
func (c Cache) DigestFiles(ctx context.Context, all []disk.File) (digest string, seen stamp.Stamp, err error) {
	seen, err = stamp.Of(all)
	if err != nil || c.Get(ctx, files+seen.Digest, &digest) {
		return digest, seen, err
	}
	digests := make([]any, len(all))
	err = parallel.Each(ctx, len(all), func(i int) error {
		one, err := digestFile(ctx, all[i].Path)
		digests[i] = []any{all[i].Name, one}
		return err
	})
	digest = trees.Digest(digests)
	if err == nil && seen.Settled {
		_ = c.Put(ctx, files+seen.Digest, digest) // It only saves time.
	}
	return digest, seen, err
}

func digestFile(ctx context.Context, path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	digests := make([]string, (size+blockSize-1)/blockSize)
	err = parallel.Each(ctx, len(digests), func(i int) error {
		room := blocks.Get().(*[blockSize]byte)
		defer blocks.Put(room)
		block := room[:min(blockSize, size-int64(i)*blockSize)]
		_, err := f.ReadAt(block, int64(i)*blockSize)
		digests[i] = trees.DigestOf(block)
		return err
	})
	return trees.Digest(digests), err
}

const blockSize = 1 << 19

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}
