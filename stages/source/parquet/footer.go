package parquet

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/arrow"
)

// A footer describes a file.
type footer struct {
	metadata.FileMetaData
	start     int64
	newer     []bool // for each column, whether it has a type that Arrow v17 does not know
	durations map[string]time.Duration
}

// readFooter does what Arrow's file reader would, which panics at a newer type in any column.
func readFooter(f *os.File) (*footer, error) {
	var end [8]byte
	size, err := f.Seek(-int64(len(end)), io.SeekEnd)
	if err == nil {
		_, err = io.ReadFull(f, end[:])
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	switch magic := string(end[4:]); {
	case magic == "PARE":
		return nil, errors.New("it is encrypted")
	case err != nil || magic != "PAR1" || length > size:
		return nil, errors.New("it does not end with a footer")
	}
	found := &footer{start: size - length}
	raw := allocate(&found.FileMetaData.FileMetaData)
	if err := raw.Read(context.Background(), newProtocol(io.NewSectionReader(f, found.start, length), length)); err != nil {
		return nil, err
	}
	if len(raw.Schema) == 0 {
		return nil, errors.New("it has no schema")
	}
	found.dropNewerTypes(0, false)
	root, err := schema.FromParquet(raw.Schema)
	if err != nil {
		return nil, err
	}
	found.Schema = schema.NewSchema(root.(*schema.GroupNode))
	found.findDurations()
	return found, nil
}

// findDurations notes their units. Parquet has no such type, so Arrow's writers store whole numbers, and their own schema beside.
func (f *footer) findDurations() {
	for _, pair := range f.FileMetaData.FileMetaData.KeyValueMetadata {
		if pair.Key != "ARROW:schema" {
			continue
		}
		stream, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(pair.GetValue(), "="))
		if bytes.HasPrefix(stream, []byte{0xff, 0xff, 0xff, 0xff}) { // Those from before Arrow 0.15 start otherwise.
			f.durations = arrow.Durations(stream)
		}
	}
}

// timed gives a column's type its unit, if it holds durations.
func (f *footer) timed(name string, t data.Type) data.Type {
	if t.Kind == data.Integer && t.Tick == 0 {
		t.Tick = f.durations[name]
	}
	return t
}

// allocate makes a value of a type that its package does not export.
func allocate[T any](pointer **T) *T {
	*pointer = new(T)
	return *pointer
}

// dropNewerTypes visits the schema's element at a place and those below it. It returns the place after them.
func (f *footer) dropNewerTypes(at int, newer bool) int {
	element := f.FileMetaData.FileMetaData.Schema[at]
	if element.LogicalType != nil && element.LogicalType.CountSetFieldsLogicalType() == 0 {
		element.LogicalType = nil
		newer = true
	}
	if element.GetNumChildren() == 0 && element.IsSetType() {
		f.newer = append(f.newer, newer)
	}
	at++
	for range element.GetNumChildren() {
		at = f.dropNewerTypes(at, newer)
	}
	return at
}
