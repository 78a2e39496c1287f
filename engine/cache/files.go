package cache

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/djherbis/times"

	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Stamp changes whenever one of some files does.
type Stamp struct {
	Digest  string
	settled bool // No file is so new that a change could leave its times as they are.
}

// StampOf looks at files without reading them.
func StampOf(all []disk.File) (Stamp, error) {
	const clockGrain = 2 * time.Second
	facts, settled := make([]any, 0, len(all)), true
	for _, file := range all {
		info, err := os.Stat(file.Path)
		if err != nil {
			return Stamp{}, err
		}
		path, _ := filepath.Abs(file.Path)
		changed := info.ModTime()
		if t := times.Get(info); t.HasChangeTime() { // Unlike the other, no program can set this one back.
			changed = t.ChangeTime()
		}
		facts = append(facts, []any{path, file.Name, info.Size(), info.ModTime().UnixNano(), changed.UnixNano()})
		settled = settled && time.Since(changed) > clockGrain
	}
	return Stamp{trees.Digest(facts), settled}, nil
}

// DigestFiles hashes files' names and contents. It reads them only if their stamp is new.
func (c Cache) DigestFiles(ctx context.Context, all []disk.File) (digest string, stamp Stamp, err error) {
	stamp, err = StampOf(all)
	if err != nil || c.Get(ctx, files+stamp.Digest, &digest) {
		return digest, stamp, err
	}
	digests := make([]any, len(all))
	err = parallel.Each(ctx, len(all), func(i int) error {
		one, err := digestFile(ctx, all[i].Path)
		digests[i] = []any{all[i].Name, one}
		return err
	})
	digest = trees.Digest(digests)
	if err == nil && stamp.settled {
		_ = c.Put(ctx, files+stamp.Digest, digest) // It only saves time.
	}
	return digest, stamp, err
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
