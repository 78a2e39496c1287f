package parquet

import (
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/pierrec/lz4/v4"
)

const byteStreamSplit = parquet.Encoding(9)

// interleave decodes BYTE_STREAM_SPLIT, which Arrow v17 lacks: it puts the bytes of each value back together.
func (p *pages) interleave(streams []byte) []byte {
	width := p.column.PhysicalType().ByteSize()
	if p.column.PhysicalType() == parquet.Types.FixedLenByteArray {
		width = p.column.TypeLength()
	}
	plain, count := make([]byte, len(streams)), len(streams)/width
	for stream := range width {
		for i, b := range streams[stream*count:][:count] {
			plain[i*width+stream] = b
		}
	}
	return plain
}

// rawLZ4 decodes the codec LZ4_RAW, which Arrow v17 lacks.
type rawLZ4 struct{ compress.Codec }

func init() {
	const code = 7
	compress.RegisterCodec(code, rawLZ4{})
}

func (rawLZ4) Decode(dst, src []byte) []byte {
	size, err := lz4.UncompressBlock(src, dst)
	if err != nil {
		panic(err) // as the interface has it
	}
	return dst[:size]
}
