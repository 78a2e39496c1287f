package parquet

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
)

// pages reads a chunk's pages. It verifies their checksums, keeps their levels, and hands Arrow's column reader only
// the values, in encodings that it reads well.
type pages struct {
	file.PageReader // for the methods that the column reader never calls
	column          *schema.Column
	codec           compress.Codec
	from            *io.SectionReader
	at              int64 // of the next header
	largest         int64 // that a page may be, unpacked
	left            int   // values, with nulls

	headers    *bufio.Reader
	protocol   thrift.TProtocol
	room       *[]byte // gives each page the memory of the one before
	dictionary dictionary
	levels     levels
	ready      []file.Page
	page       file.Page
}

// Each pool holds one size of room, since a large one that serves for a small page is lost to the next large one.
var (
	rooms           = sync.Pool{New: newRoom}
	dictionaryRooms = sync.Pool{New: newRoom}
	packedRooms     = sync.Pool{New: newRoom}
)

func newRoom() any { return new([]byte) }

func newPages(from *io.SectionReader, column *schema.Column, codec compress.Codec) *pages {
	p := &pages{column: column, codec: codec, from: from, headers: bufio.NewReader(from), room: rooms.Get().(*[]byte)}
	p.protocol = newProtocol(p.headers, from.Size())
	return p
}

func (p *pages) release() {
	rooms.Put(p.room)
	if p.dictionary.room != nil {
		dictionaryRooms.Put(p.dictionary.room)
	}
}

func (p *pages) Page() file.Page { return p.page }

func (p *pages) Err() error { return nil }

// Next hands over the pages that advance has made ready.
func (p *pages) Next() bool {
	if len(p.ready) == 0 {
		return false
	}
	p.page, p.ready = p.ready[0], p.ready[1:]
	return true
}

var errPage = errors.New("the file is damaged: a page does not fit its header")

// advance reads the next page of data, after those that lie wholly among some values to skip. It returns how many of
// those are left.
func (p *pages) advance(skip int) (int, error) {
	for {
		h, err := p.nextHeader()
		switch {
		case err != nil:
			return 0, err
		case h.kind == dictionaryPage:
			p.dictionary.header = &h
		case h.kind != dataPage && h.kind != dataPageV2:
		case int(h.values) > p.left:
			return 0, errCount
		case int(h.values) <= skip:
			p.left -= int(h.values)
			skip -= int(h.values)
		default:
			p.left -= int(h.values)
			return skip, p.load(h)
		}
	}
}

func (p *pages) nextHeader() (header, error) {
	const anyPage = 1 << 24 // Some writers get the chunk's size wrong.
	if _, err := p.from.Seek(p.at, io.SeekStart); err != nil {
		return header{}, err
	}
	p.headers.Reset(p.from)
	h, err := readHeader(p.protocol)
	if err != nil {
		return h, fmt.Errorf("the file is damaged: a page has no header: %w", err)
	}
	read, _ := p.from.Seek(0, io.SeekCurrent) // This one cannot fail.
	h.start = read - int64(p.headers.Buffered())
	p.at = h.start + int64(h.packedSize)
	if min(h.packedSize, h.size, h.values) < 0 || p.at > p.from.Size() || int64(h.size) > max(p.largest, anyPage) {
		return h, errPage
	}
	return h, nil
}

func (p *pages) load(h header) error {
	if h.definitionEncoding == parquet.Encodings.BitPacked && p.column.MaxDefinitionLevel() > 0 {
		return errors.New("its nulls are in an encoding that writers gave up in 2013; write the file again")
	}
	room := p.room
	if physical := p.column.PhysicalType(); physical == parquet.Types.ByteArray || physical == parquet.Types.FixedLenByteArray {
		room = new([]byte) // Values of bytes point into their page.
	}
	contents, err := p.unpack(h, room)
	if err != nil {
		return err
	}
	values, count := p.readLevels(h, contents)
	if count == 0 {
		return nil
	}
	switch h.encoding {
	case byteStreamSplit:
		values, h.encoding = p.interleave(values), parquet.Encodings.Plain
	case parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.DeltaLengthByteArray, parquet.Encodings.DeltaByteArray:
		values, h.encoding = p.undelta(values, h.encoding, int(h.values)), parquet.Encodings.Plain
	case parquet.Encodings.PlainDict, parquet.Encodings.RLEDict:
		values, h.encoding, err = p.lookUp(values, count)
	}
	p.ready = append(p.ready, file.NewDataPageV2(memory.NewBufferBytes(values), int32(count), 0, 0, h.encoding, 0, 0, 0, false))
	return err
}

func (p *pages) unpack(h header, room *[]byte) ([]byte, error) {
	scratch := packedRooms.Get().(*[]byte)
	defer packedRooms.Put(scratch)
	packed, contents := sized(scratch, int(h.packedSize)), sized(room, int(h.size))
	if count, _ := p.from.ReadAt(packed, h.start); count < len(packed) {
		return nil, errPage
	}
	if h.hasChecksum && crc32.ChecksumIEEE(packed) != uint32(h.checksum) {
		return nil, errors.New("the file is damaged: a page fails its checksum")
	}
	levels := copy(contents, packed[:h.definitionBytes+h.repetitionBytes])
	values := packed[levels:]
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

func sized(room *[]byte, size int) []byte {
	if size > cap(*room) {
		*room = make([]byte, size, size+size/8) // Pages differ a little in size.
	}
	*room = (*room)[:size]
	return *room
}
