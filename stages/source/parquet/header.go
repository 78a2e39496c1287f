package parquet

import (
	"context"
	"io"
	"math"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/baum-pipelines/baum/stages/source/table"
)

// The kinds of page.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

// A header is what precedes a page. Arrow keeps its own to itself.
type header struct {
	start                            int64 // of the page itself
	kind, size, packedSize, values   int32
	checksum                         int32
	hasChecksum, packed              bool
	encoding                         parquet.Encoding
	definitionEncoding               parquet.Encoding // in version 1
	definitionBytes, repetitionBytes int32            // in version 2, where the levels are never packed
}

// newProtocol reads Thrift that takes at most size bytes.
func newProtocol(r io.Reader, size int64) thrift.TProtocol {
	return thrift.NewTCompactProtocolConf(thrift.NewStreamTransportR(r), &thrift.TConfiguration{MaxMessageSize: int32(min(size, math.MaxInt32))})
}

// readHeader reads a PageHeader. The numbers are those of its fields in parquet.thrift.
func readHeader(p thrift.TProtocol) (header, error) {
	outer, inner := map[int16]int32{}, map[int16]int32{7: 1}
	err := readStruct(p, outer, inner)
	h := header{kind: outer[1], size: outer[2], packedSize: outer[3], values: inner[1], packed: true}
	h.checksum, h.hasChecksum = outer[4]
	if h.kind == dataPageV2 {
		h.encoding = parquet.Encoding(inner[4])
		h.definitionBytes, h.repetitionBytes = inner[5], inner[6]
		h.packed = inner[7] == 1
	} else {
		h.encoding = parquet.Encoding(inner[2])
		h.definitionEncoding = parquet.Encoding(inner[3])
	}
	return h, err
}

// readStruct notes a struct's whole numbers and truths by their fields' numbers, and those of its structs in inner.
func readStruct(p thrift.TProtocol, own, inner map[int16]int32) error {
	ctx := context.Background()
	_, err := p.ReadStructBegin(ctx)
	for err == nil {
		var kind thrift.TType
		var id int16
		_, kind, id, err = p.ReadFieldBegin(ctx)
		switch {
		case err != nil:
		case kind == thrift.STOP:
			return p.ReadStructEnd(ctx)
		case kind == thrift.I32:
			own[id], err = p.ReadI32(ctx)
		case kind == thrift.BOOL:
			var truth bool
			truth, err = p.ReadBool(ctx)
			own[id] = int32(table.Bit(truth))
		case kind == thrift.STRUCT && inner != nil:
			err = readStruct(p, inner, nil)
		default:
			err = p.Skip(ctx, kind)
		}
	}
	return err
}
