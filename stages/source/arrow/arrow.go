// Package arrow owns the reading of Arrow IPC files and streams, Feather among them.
package arrow

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/arrow/util"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// Describe reads a file through once, to count its rows. It keeps a stream's batches, which cannot be found again,
// and a file's first few hundred megabytes.
func Describe(path string) (table.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return table.File{}, err
	}
	defer f.Close()
	start := make([]byte, len(ipc.Magic))
	_, _ = f.ReadAt(start, 0) // A shorter file is refused as a stream.
	describe := describeStream
	if bytes.Equal(start, ipc.Magic) {
		describe = describeFile
	}
	described, err := describe(f)
	if err != nil {
		return table.File{}, fmt.Errorf("the file is truncated, is not Arrow, or has a type that baum cannot read: %w", err)
	}
	return described, nil
}

// A bounded allocator refuses a size that no sound file of this length could hold, before the system is asked for it.
type bounded struct {
	memory.Allocator
	most int
}

func boundedBy(f *os.File) ipc.Option {
	const bestCompression = 1 << 12
	size := int64(0)
	if info, err := f.Stat(); err == nil {
		size = info.Size()
	}
	return ipc.WithAllocator(bounded{memory.DefaultAllocator, int(min(1<<33, 1<<28+size*bestCompression))})
}

func (b bounded) Allocate(size int) []byte {
	if size > b.most {
		panic(fmt.Sprintf("a batch claims %d bytes", size))
	}
	return b.Allocator.Allocate(size)
}

func describeStream(f *os.File) (table.File, error) {
	if err := checkStreamSchema(f); err != nil {
		return table.File{}, err
	}
	stream := &counted{Reader: bufio.NewReader(f)}
	r, err := ipc.NewReader(stream, boundedBy(f))
	if err != nil {
		return table.File{}, err
	}
	described := table.File{Fields: fieldsOf(r.Schema())}
	whole := stream.bytes
	for r.Next() {
		whole = stream.bytes
		batch := r.Record()
		batch.Retain()
		described.Parts = append(described.Parts, partOf(batch.NumRows(), func() (arrow.Record, error) { return batch, nil }))
	}
	if r.Err() != nil {
		return table.File{}, r.Err()
	}
	// The format makes the end marker optional, so a stream that was cut between two batches is a sound, shorter one.
	rest, err := io.ReadAll(io.NewSectionReader(f, whole, int64(len(endMarker)+1)))
	switch {
	case err != nil:
		return table.File{}, err
	case len(rest) == 0:
		described.Warnings = []string{"the stream has no end marker, so it may have been cut short"}
	case string(rest) != endMarker:
		return table.File{}, errors.New("the stream ends within a batch, or goes on past its end marker")
	}
	return described, nil
}

const endMarker = "\xff\xff\xff\xff\x00\x00\x00\x00"

type counted struct {
	io.Reader
	bytes int64
}

func (c *counted) Read(p []byte) (int, error) {
	count, err := c.Reader.Read(p)
	c.bytes += int64(count)
	return count, err
}

func describeFile(f *os.File) (table.File, error) {
	const mostKept = 1 << 27
	if err := checkFileSchema(f); err != nil {
		return table.File{}, err
	}
	r, err := ipc.NewFileReader(f, boundedBy(f))
	if err != nil {
		return table.File{}, err
	}
	described, size, path := table.File{Fields: fieldsOf(r.Schema())}, int64(0), f.Name()
	for i := range r.NumRecords() {
		batch, err := r.RecordAt(i)
		if err != nil {
			return table.File{}, err
		}
		load := func() (arrow.Record, error) { return batch, nil }
		if size += util.TotalRecordSize(batch); size > mostKept {
			load = func() (arrow.Record, error) { return reread(path, i) }
		}
		described.Parts = append(described.Parts, partOf(batch.NumRows(), load))
	}
	return described, nil
}

func reread(path string, i int) (arrow.Record, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := ipc.NewFileReader(f, boundedBy(f))
	if err != nil {
		return nil, err
	}
	return r.RecordAt(i)
}

func partOf(rows int64, load func() (arrow.Record, error)) table.Part {
	return table.Part{Rows: int(rows), Read: func(requests []table.Request, take func(int, []*data.Column) error) error {
		batch, err := load()
		if err != nil {
			return err
		}
		columns := make([]*data.Column, len(requests))
		for i, request := range requests {
			if columns[i], err = cellsOf(batch.Schema().Field(request.Field), batch.Column(request.Field), request.Numbers); err != nil {
				return fmt.Errorf("column %q: %w", batch.ColumnName(request.Field), err)
			}
		}
		return take(int(rows), columns)
	}}
}
