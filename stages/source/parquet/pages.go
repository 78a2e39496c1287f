package parquet

import (
	"encoding/binary"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"
	"github.com/pierrec/lz4/v4"
)

const byteStreamSplit = parquet.Encoding(9)

// plainPages hides from Arrow's column reader the pages that it mistakes for the end of the column: empty ones, and
// BYTE_STREAM_SPLIT ones, which it is handed as plain.
type plainPages struct {
	file.PageReader
	column *schema.Column
	page   file.Page
}

func (p *plainPages) Page() file.Page { return p.page }

func (p *plainPages) Next() bool {
	for p.PageReader.Next() {
		p.page = p.PageReader.Page()
		if _, isDictionary := p.page.(*file.DictionaryPage); p.page.NumValues() == 0 && !isDictionary {
			continue
		}
		if parquet.Encoding(p.page.Encoding()) == byteStreamSplit {
			p.page = p.plain()
		}
		return true
	}
	return false
}

func (p *plainPages) plain() file.Page {
	bytes, count := p.page.Data(), p.page.NumValues()
	if v2, ok := p.page.(*file.DataPageV2); ok {
		definitions, repetitions := v2.DefinitionLevelByteLen(), v2.RepetitionLevelByteLen()
		return file.NewDataPageV2(p.interleave(bytes, int(definitions+repetitions)), count, v2.NumNulls(), 0, parquet.Encodings.Plain, definitions, repetitions, int32(len(bytes)), false)
	}
	v1, levels := p.page.(*file.DataPageV1), 0
	for _, most := range []int16{p.column.MaxRepetitionLevel(), p.column.MaxDefinitionLevel()} {
		if most > 0 {
			levels += 4 + int(binary.LittleEndian.Uint32(bytes[levels:]))
		}
	}
	return file.NewDataPageV1(p.interleave(bytes, levels), count, parquet.Encodings.Plain, v1.DefinitionLevelEncoding(), v1.RepetitionLevelEncoding(), int32(len(bytes)))
}

// interleave copies a page's levels, and puts the bytes of each value after them back together.
func (p *plainPages) interleave(page []byte, levels int) *memory.Buffer {
	width := p.column.PhysicalType().ByteSize()
	if p.column.PhysicalType() == parquet.Types.FixedLenByteArray {
		width = p.column.TypeLength()
	}
	plain := make([]byte, len(page))
	copy(plain, page[:levels])
	count := (len(page) - levels) / width
	for stream := range width {
		for i, b := range page[levels+stream*count:][:count] {
			plain[levels+i*width+stream] = b
		}
	}
	return memory.NewBufferBytes(plain)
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
