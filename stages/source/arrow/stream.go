package arrow

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/baum-pipelines/baum/stages/source/table"
)

const (
	// largestBatch is the most bytes that a stream's batch may unpack to, or all batches of a text in memory.
	largestBatch  = 1 << 30
	largestHeader = 1 << 22
)

// Stream visits each batch as it arrives, as one file. It also takes the file format, which holds a stream.
func Stream(from io.Reader, visit func(table.File) error) error {
	room := &allowance{memory.DefaultAllocator, largestBatch}
	return eachBatch(bufio.NewReaderSize(from, largestHeader+8), room, func(batch table.File) error {
		room.left = largestBatch
		return visit(batch)
	})
}

// DescribeBytes is [Describe] for a file's contents.
func DescribeBytes(contents []byte) (whole table.File, err error) {
	const bestCompression = 1 << 8
	room := &allowance{memory.DefaultAllocator, min(largestBatch, 1<<24+len(contents)*bestCompression)}
	err = eachBatch(bufio.NewReaderSize(bytes.NewReader(contents), min(len(contents), largestHeader+8)), room, func(batch table.File) error {
		whole.Fields, whole.Parts = batch.Fields, append(whole.Parts, batch.Parts...)
		return nil
	})
	return whole, err
}

func eachBatch(from *bufio.Reader, room *allowance, visit func(table.File) error) error {
	if start, _ := from.Peek(len(ipc.Magic)); bytes.Equal(start, ipc.Magic) {
		_, _ = from.Discard(8) // If there is less, the schema is missed.
	}
	messages := &framed{MessageReader: ipc.NewMessageReader(from, ipc.WithAllocator(room)), from: from}
	r, err := ipc.NewReaderFromMessageReader(messages, ipc.WithAllocator(room))
	if err != nil {
		return fmt.Errorf("it is not an Arrow stream, or has a type that baum cannot read: %w", err)
	}
	fields, earlier := fieldsOf(r.Schema()), 0
	for r.Next() {
		batch := r.Record()
		batch.Retain()
		if batch.NumRows() == 0 {
			continue
		}
		needed := 8 * float64(batch.NumRows()) * float64(len(fields))
		for i := 0; i < len(fields) && needed <= float64(room.left); i++ {
			needed += 8 * innerCells(batch.Column(i))
		}
		if batch.NumRows() < 0 || needed > float64(room.left) {
			return fmt.Errorf("the batch after row %d unpacks to too many cells; send smaller batches", earlier)
		}
		room.left -= int(needed)
		part := partOf(batch.NumRows(), func() (arrow.Record, error) { return batch, nil })
		if err := visit(table.File{Fields: fields, Parts: []table.Part{part}, Earlier: earlier}); err != nil {
			return err
		}
		earlier += part.Rows
	}
	if r.Err() != nil {
		return fmt.Errorf("it is cut short or damaged after row %d: %w", earlier, r.Err())
	}
	return nil
}

// innerCells counts what converting a column makes beyond a cell for each row. Nulls take no room until then.
func innerCells(a arrow.Array) float64 {
	switch a := a.(type) {
	case *array.Dictionary:
		return float64(a.Dictionary().Len()) + innerCells(a.Dictionary())
	case array.ListLike:
		widest := int64(0)
		for i := range a.Len() {
			start, end := a.ValueOffsets(i)
			widest = max(widest, end-start)
		}
		return max(float64(a.Len())*float64(widest), float64(a.ListValues().Len())) + innerCells(a.ListValues())
	}
	return 0
}

// An allowance refuses to allocate more than is left of it.
type allowance struct {
	memory.Allocator
	left int
}

func (a *allowance) Allocate(size int) []byte {
	a.spend(size)
	return a.Allocator.Allocate(size)
}

func (a *allowance) Reallocate(size int, old []byte) []byte {
	a.spend(size)
	return a.Allocator.Reallocate(size, old)
}

func (a *allowance) spend(size int) {
	if size < 0 || size > a.left {
		panic(fmt.Sprintf("a batch claims %d bytes, which is too many", size))
	}
	a.left -= size
}

// framed looks at each message's header before Arrow allocates what that claims. It also tells a stream that ends
// within a message from one that ends between two, which Arrow does not.
type framed struct {
	ipc.MessageReader
	from    *bufio.Reader
	started bool
}

func (f *framed) Message() (*ipc.Message, error) {
	prefix, err := f.from.Peek(8)
	switch {
	case len(prefix) == 0:
		return nil, err
	case string(prefix) == endMarker:
		return nil, io.EOF
	case err != nil || string(prefix[:4]) != endMarker[:4]:
		if rest, _ := f.from.Peek(f.from.Size()); bytes.HasSuffix(rest, ipc.Magic) { // A file's footer may follow with no end marker.
			return nil, io.EOF
		}
		return nil, errors.New("a message has no marker")
	}
	size := int(min(binary.LittleEndian.Uint32(prefix[4:]), largestHeader+1))
	header, err := f.from.Peek(8 + size)
	if err != nil {
		return nil, errors.New("a message's header is cut short, or too long")
	}
	if !f.started {
		if err := checkSchema(bytes.NewReader(header), 8, int64(size), 2); err != nil {
			return nil, err
		}
	}
	f.started = true
	message, err := f.MessageReader.Message()
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	return message, err
}
