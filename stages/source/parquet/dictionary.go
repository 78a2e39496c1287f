package parquet

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// A dictionary is the distinct values that a chunk's pages may refer to. It is read when the first of those is.
type dictionary struct {
	header  *header
	room    *[]byte // nil until then
	indexes []uint32
}

// lookUp returns a page of indexes as plain values, if those are numbers. Arrow's reader would hold their dictionary
// twice. It gets the dictionaries of other types.
func (p *pages) lookUp(encoded []byte, count int) (values []byte, encoding parquet.Encoding, err error) {
	d := &p.dictionary
	fresh := d.room == nil
	if d.header == nil {
		return nil, 0, errPage
	}
	if fresh {
		d.room = dictionaryRooms.Get().(*[]byte)
		if _, err := p.unpack(*d.header, d.room); err != nil {
			return nil, 0, err
		}
	}
	switch p.column.PhysicalType() {
	case parquet.Types.Double, parquet.Types.Int64:
		return gather[uint64](d, p.room, encoded, count), parquet.Encodings.Plain, nil
	case parquet.Types.Float, parquet.Types.Int32:
		return gather[uint32](d, p.room, encoded, count), parquet.Encodings.Plain, nil
	}
	if int(d.header.values) > 8*len(*d.room) {
		return nil, 0, errPage
	}
	if fresh {
		p.ready = append(p.ready, file.NewDictionaryPage(memory.NewBufferBytes(*d.room), d.header.values, d.header.encoding))
	}
	return encoded, parquet.Encodings.RLEDict, nil
}

// gather may overwrite the encoded indexes, which start with their width in bits.
func gather[T uint32 | uint64](d *dictionary, room *[]byte, encoded []byte, count int) []byte {
	d.indexes = slices.Grow(d.indexes[:0], count)[:count]
	decodeRuns(d.indexes, encoded[1:], int(encoded[0]))
	known := viewAs[T](*d.room)
	values := viewAs[T](sized(room, count*int(unsafe.Sizeof(T(0)))))
	for i, index := range d.indexes {
		values[i] = known[index]
	}
	return trees.Bytes(values)
}

func viewAs[T uint32 | uint64](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(T(0))))
}
