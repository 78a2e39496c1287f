package parquet

import (
	"encoding/binary"

	"github.com/apache/arrow/go/v17/parquet"
)

// Arrow v17's delta decoders panic on some sound pages, never return from others, and lack arrays of fixed length.
// These turn such pages into plain ones. On a damaged page they panic, as Arrow's decoders do.

// A cursor is what is left of a page.
type cursor []byte

func (d *cursor) take(count int) []byte {
	taken := (*d)[:count:len(*d)]
	*d = (*d)[count:]
	return taken
}

func (d *cursor) unsigned() uint64 {
	value, size := binary.Uvarint(*d)
	if size <= 0 {
		panic("a page ends too soon")
	}
	d.take(size)
	return value
}

func (d *cursor) signed() int64 {
	zigzag := d.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// integers decodes DELTA_BINARY_PACKED: a first value, then blocks of differences, each packed in a few runs.
func (d *cursor) integers(most int) []int64 {
	blockSize, runs, count, value := d.unsigned(), d.unsigned(), d.unsigned(), d.signed()
	if count > uint64(most) || runs == 0 || blockSize < 8*runs || blockSize > 1<<24 {
		panic("a page's header makes no sense")
	}
	values, runSize := append(make([]int64, 0, count), value), int(blockSize/runs)
	for len(values) < int(count) {
		least := d.signed()
		for _, width := range d.take(int(runs)) {
			wanted := min(runSize, int(count)-len(values))
			if wanted == 0 {
				break
			}
			packed := d.take(min(len(*d), runSize*int(width)/8)) // Some writers leave out the last run's padding.
			for i := range wanted {
				value += least + int64(bitsAt(packed, i*int(width), int(width)))
				values = append(values, value)
			}
		}
	}
	return values[:count]
}

func bitsAt(packed []byte, first, count int) (bits uint64) {
	for done := 0; done < count; done += 8 - (first+done)%8 {
		bits |= uint64(packed[(first+done)/8]>>((first+done)%8)) << done
	}
	return bits & (1<<count - 1)
}

func (p *pages) undelta(encoded []byte, encoding parquet.Encoding, most int) (plain []byte) {
	d, physical := cursor(encoded), p.column.PhysicalType()
	if encoding == parquet.Encodings.DeltaBinaryPacked {
		for _, v := range d.integers(most) {
			plain = binary.LittleEndian.AppendUint64(plain, uint64(v))[:len(plain)+physical.ByteSize()]
		}
		return plain
	}
	shared := make([]int64, most) // with the value before
	if encoding == parquet.Encodings.DeltaByteArray {
		shared = d.integers(most)
	}
	var value []byte
	for i, length := range d.integers(most) {
		value = append(value[:int32(shared[i]):len(value)], d.take(int(int32(length)))...)
		if physical == parquet.Types.ByteArray {
			plain = binary.LittleEndian.AppendUint32(plain, uint32(len(value)))
		}
		plain = append(plain, value...)
	}
	return plain
}
