package arrow

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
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

// Durations gives the unit of each field that is a duration, from the first message of a stream.
func Durations(stream []byte) map[string]time.Duration {
	const durationType, prefix = 18, 8
	message := stream[prefix:]
	root := flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}
	schema, ticks := tableAt(root, root.Pos+offsetOf(root, 2)), map[string]time.Duration{}
	for i := range length(schema, 1) {
		field := tableAt(schema, schema.Vector(offsetOf(schema, 1))+flatbuffers.UOffsetT(4*i))
		if offsetOf(field, 0) != 0 && field.GetByteSlot(slotOf(2), 0) == durationType {
			duration := tableAt(field, field.Pos+offsetOf(field, 3))
			unit := duration.GetInt16Slot(slotOf(0), int16(arrow.Millisecond))
			ticks[field.String(field.Pos+offsetOf(field, 0))] = arrow.TimeUnit(unit).Multiplier()
		}
	}
	return ticks
}

func tableAt(t flatbuffers.Table, offset flatbuffers.UOffsetT) flatbuffers.Table {
	return flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(offset)}
}

func slotOf(place int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*place) }

func offsetOf(t flatbuffers.Table, place int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slotOf(place)))
}

func length(t flatbuffers.Table, place int) int {
	if offsetOf(t, place) == 0 {
		return 0
	}
	return t.VectorLen(offsetOf(t, place))
}
