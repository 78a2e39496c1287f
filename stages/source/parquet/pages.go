package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
)

// pages hands a chunk's pages to Arrow's column reader. Unlike Arrow's own it verifies checksums, takes pages with no
// values, and makes plain those in encodings that the column reader lacks or misreads.
type pages struct {
	file.PageReader // for the methods that the column reader never calls
	*pageRoom
	column   *schema.Column
	codec    compress.Codec
	protocol thrift.TProtocol
	size     int64 // of the file, from the first page on
	largest  int64 // that a page may be, unpacked
	left     int   // values

	page file.Page
	err  error
}

// A pageRoom gives each page the memory of the one before.
type pageRoom struct {
	in               *bufio.Reader
	packed, unpacked []byte
}

var pageRooms = sync.Pool{New: func() any { return &pageRoom{in: bufio.NewReader(nil)} }}

func newPages(from *io.SectionReader, column *schema.Column, codec compress.Codec) *pages {
	p := &pages{pageRoom: pageRooms.Get().(*pageRoom), column: column, codec: codec, size: from.Size()}
	p.in.Reset(from)
	p.protocol = newProtocol(p.in, p.size)
	return p
}

func (p *pages) release() { pageRooms.Put(p.pageRoom) }

func (p *pages) Page() file.Page { return p.page }

func (p *pages) Err() error { return p.err }

func (p *pages) Next() bool {
	p.page = nil
	for p.page == nil && p.err == nil && p.left > 0 {
		p.page, p.err = p.read()
	}
	return p.page != nil
}

var errPage = errors.New("the file is damaged: a page does not fit its header")

// read reads a page. It gives nil for one that holds no values.
func (p *pages) read() (file.Page, error) {
	h, err := readHeader(p.protocol)
	if err != nil {
		return nil, fmt.Errorf("the file is damaged: a page has no header: %w", err)
	}
	const anyPage = 1 << 24 // Some writers get the chunk's size wrong.
	if min(h.packedSize, h.size, h.values) < 0 || int64(h.packedSize) > p.size || int64(h.size) > max(p.largest, anyPage) {
		return nil, errPage
	}
	p.packed = slices.Grow(p.packed[:0], int(h.packedSize))[:h.packedSize]
	if _, err := io.ReadFull(p.in, p.packed); err != nil {
		return nil, errPage
	}
	if h.hasChecksum && crc32.ChecksumIEEE(p.packed) != uint32(h.checksum) {
		return nil, errors.New("the file is damaged: a page fails its checksum")
	}
	if h.kind != dictionaryPage && (h.values == 0 || h.kind != dataPage && h.kind != dataPageV2) {
		return nil, nil //nolint:nilnil // The format allows such pages.
	}
	contents, err := p.unpack(h)
	if err != nil {
		return nil, err
	}
	if h.kind == dictionaryPage {
		if int(h.values) > 8*len(contents) {
			return nil, errPage
		}
		return file.NewDictionaryPage(memory.NewBufferBytes(contents), h.values, h.encoding), nil
	}
	if p.left -= int(h.values); p.left < 0 {
		return nil, errCount
	}
	return p.dataPage(h, contents), nil
}

func (p *pages) unpack(h header) ([]byte, error) {
	contents := slices.Grow(p.unpacked[:0], int(h.size))[:h.size]
	p.unpacked = contents
	// The column reader goes on using a dictionary's page, and its values of bytes point into theirs.
	if physical := p.column.PhysicalType(); h.kind == dictionaryPage || physical == parquet.Types.ByteArray || physical == parquet.Types.FixedLenByteArray {
		p.unpacked = nil
	}
	levels := copy(contents, p.packed[:h.levelBytes()])
	values := p.packed[levels:]
	if h.packed && len(values) > 0 {
		values = p.codec.Decode(contents[levels:], values)
	}
	if levels+len(values) != len(contents) {
		return nil, errPage
	}
	if len(values) > 0 && &values[0] != &contents[levels] {
		copy(contents[levels:], values)
	}
	return contents, nil
}

func (p *pages) dataPage(h header, contents []byte) file.Page {
	switch h.encoding {
	case byteStreamSplit:
		levels := p.levelBytes(h, contents)
		contents = slices.Concat(contents[:levels], p.interleave(contents[levels:]))
		h.encoding = parquet.Encodings.Plain
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray, parquet.Encodings.DeltaByteArray:
		levels := p.levelBytes(h, contents)
		contents = slices.Concat(contents[:levels], p.undelta(contents[levels:], h.encoding, int(h.values)))
		h.encoding = parquet.Encodings.Plain
	}
	buffer := memory.NewBufferBytes(contents)
	if h.kind == dataPageV2 {
		return file.NewDataPageV2(buffer, h.values, 0, 0, h.encoding, h.definitionBytes, h.repetitionBytes, 0, false)
	}
	return file.NewDataPageV1(buffer, h.values, h.encoding, h.definitionEncoding, h.repetitionEncoding, 0)
}

// levelBytes says where a page's values start.
func (p *pages) levelBytes(h header, contents []byte) int {
	levels := h.levelBytes()
	for _, most := range []int16{p.column.MaxRepetitionLevel(), p.column.MaxDefinitionLevel()} {
		if most > 0 && h.kind == dataPage {
			levels += 4 + int(binary.LittleEndian.Uint32(contents[levels:]))
		}
	}
	return levels
}
