package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"
	"github.com/pierrec/lz4/v4"
)

const byteStreamSplit = parquet.Encoding(9)

// plainPages hides from Arrow's column reader the pages that it cannot read. It drops empty ones, and decodes
// BYTE_STREAM_SPLIT and delta ones.
type plainPages struct {
	file.PageReader
	column *schema.Column
	page   file.Page
}

func (p *plainPages) Page() file.Page { return p.page }

func (p *plainPages) Next() bool {
	for p.PageReader.Next() {
		p.page = p.PageReader.Page()
		if _, isDictionary := p.page.(*file.DictionaryPage); isDictionary {
			// The reader goes on using this one, and the next page may take its memory.
			p.page = file.NewDictionaryPage(memory.NewBufferBytes(slices.Clone(p.page.Data())), p.page.NumValues(), parquet.Encoding(p.page.Encoding()))
		} else if p.page.NumValues() == 0 {
			continue
		}
		switch parquet.Encoding(p.page.Encoding()) {
		case byteStreamSplit:
			p.page = p.plain(p.interleave)
		case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray, parquet.Encodings.DeltaByteArray:
			p.page = p.plain(p.undelta)
		}
		return true
	}
	return false
}

// plain makes a page with the same levels, and its values decoded.
func (p *plainPages) plain(decode func(values []byte) []byte) file.Page {
	contents, count := p.page.Data(), p.page.NumValues()
	after := func(levels int) *memory.Buffer {
		return memory.NewBufferBytes(slices.Concat(contents[:levels], decode(contents[levels:])))
	}
	if v2, ok := p.page.(*file.DataPageV2); ok {
		definitions, repetitions := v2.DefinitionLevelByteLen(), v2.RepetitionLevelByteLen()
		return file.NewDataPageV2(after(int(definitions+repetitions)), count, v2.NumNulls(), 0, parquet.Encodings.Plain, definitions, repetitions, 0, false)
	}
	v1, levels := p.page.(*file.DataPageV1), 0
	for _, most := range []int16{p.column.MaxRepetitionLevel(), p.column.MaxDefinitionLevel()} {
		if most > 0 {
			levels += 4 + int(binary.LittleEndian.Uint32(contents[levels:]))
		}
	}
	return file.NewDataPageV1(after(levels), count, parquet.Encodings.Plain, v1.DefinitionLevelEncoding(), v1.RepetitionLevelEncoding(), 0)
}

// interleave puts the bytes of each value back together.
func (p *plainPages) interleave(streams []byte) []byte {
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
