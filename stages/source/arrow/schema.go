package arrow

import (
	"encoding/binary"
	"errors"
	"io"
	"os"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Arrow allocates whatever a schema's lists claim to hold, and running out of memory cannot be recovered from. So these
// look at a schema first. The numbers are the fields' places in Arrow's File.fbs, Message.fbs and Schema.fbs.

var errSchema = errors.New("its schema is damaged")

func checkFileSchema(f *os.File) error {
	const trailer = 4 + int64(len("ARROW1"))
	info, err := f.Stat()
	if err != nil {
		return err
	}
	size := sizeAt(f, info.Size()-trailer)
	return checkSchema(f, info.Size()-trailer-size, size, 1)
}

func checkStreamSchema(f *os.File) error { return checkSchema(f, 8, sizeAt(f, 4), 2) }

func sizeAt(f io.ReaderAt, offset int64) int64 {
	var size [4]byte
	_, _ = f.ReadAt(size[:], offset) // A size of 0 is refused.
	return int64(binary.LittleEndian.Uint32(size[:]))
}

func checkSchema(f io.ReaderAt, offset, size int64, place int) error {
	if size < 8 || size > 1<<26 {
		return errSchema
	}
	message := make([]byte, size)
	if _, err := f.ReadAt(message, offset); err != nil {
		return errSchema
	}
	root, room := flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}, len(message)
	var fits func(t flatbuffers.Table, children, metadata, depth int) bool
	fits = func(t flatbuffers.Table, children, metadata, depth int) bool {
		room -= length(t, children) + length(t, metadata)
		for i := 0; i < length(t, children) && room >= 0; i++ {
			child := t.Indirect(t.Vector(offsetOf(t, children)) + flatbuffers.UOffsetT(4*i))
			if depth > 64 || !fits(flatbuffers.Table{Bytes: message, Pos: child}, 5, 6, depth+1) {
				return false
			}
		}
		return room >= 0
	}
	if !fits(flatbuffers.Table{Bytes: message, Pos: root.Indirect(root.Pos + offsetOf(root, place))}, 1, 2, 0) {
		return errSchema
	}
	return nil
}

func offsetOf(t flatbuffers.Table, place int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*place)))
}

func length(t flatbuffers.Table, place int) int {
	if offsetOf(t, place) == 0 {
		return 0
	}
	return t.VectorLen(offsetOf(t, place))
}
