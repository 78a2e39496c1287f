package parquet

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

var buffers = sync.Pool{New: func() any { return memory.NewResizableBuffer(memory.DefaultAllocator) }}

// A chunk is a column's part of a row group.
type chunk struct {
	*schema.Column
	reader file.ColumnChunkReader
	pages  *pages
	digits bool // Decimals are wanted as text.
	total  int  // of values, with nulls

	// Of the block in hand:
	count                    int
	found, converted         any     // room for the next block too
	definitions, repetitions []int16 // They may end early, where the rest have values.
	err                      error
}

func openChunk(f *os.File, footer *footer, group, index int) (*chunk, error) {
	const mostValues = 1 << 30
	c := &chunk{Column: footer.Schema.Column(index)}
	described := footer.RowGroups[group].Columns[index].MetaData
	if described == nil {
		return nil, fmt.Errorf("the column %q is encrypted, or the file is damaged", c.Path())
	}
	c.total = int(described.NumValues)
	rows := int(footer.RowGroups[group].NumRows)
	if c.total < rows || c.total > rows && (c.MaxRepetitionLevel() == 0 || c.total > mostValues) {
		return nil, errCount
	}
	codec, err := compress.GetCodec(compress.Compression(described.Codec))
	if err != nil {
		return nil, err
	}
	start := described.DataPageOffset
	if dictionary := described.GetDictionaryPageOffset(); dictionary > 0 && dictionary < start {
		start = dictionary
	}
	c.pages = newPages(io.NewSectionReader(f, start, footer.start-start), c.Column, codec)
	c.pages.left, c.pages.largest = c.total, described.TotalUncompressedSize
	required, err := schema.NewPrimitiveNode(c.Name(), parquet.Repetitions.Required, c.PhysicalType(), -1, int32(c.TypeLength()))
	if err != nil {
		return nil, err
	}
	c.reader = file.NewColumnReader(schema.NewColumn(required, 0, 0), c.pages, memory.DefaultAllocator, &buffers)
	return c, nil
}

// skip passes over the first rows of a column that is no list.
func (c *chunk) skip(rows int) error {
	left, err := c.pages.advance(rows)
	for ; left > 0 && err == nil; left -= blockRows {
		_, err = c.read(min(left, blockRows))
	}
	return err
}

// read reads the next rows; all of them, for a list.
func (c *chunk) read(rows int) (*data.Column, error) {
	c.count = rows
	if c.MaxRepetitionLevel() > 0 {
		c.count = c.total
	}
	column := c.decode()
	if c.err != nil || c.MaxRepetitionLevel() == 0 {
		return column, c.err
	}
	lengths := make([]int, 0, rows)
	for _, repetition := range c.repetitions {
		if repetition == 0 {
			lengths = append(lengths, 0)
		}
		lengths[len(lengths)-1]++
	}
	numbers, err := table.Numbers(column)
	if len(lengths) != rows {
		return nil, errCount
	}
	if err == nil {
		numbers, err = table.Lists(numbers, lengths)
	}
	return &data.Column{Numbers: numbers}, err
}

var errCount = errors.New("the file is damaged: the column does not have a value for each row")

type batchReader[T any] interface {
	ReadBatch(size int64, values []T, definitions, repetitions []int16) (levels int64, count int, err error)
	Err() error
}

// values returns the values that are not null. It counts them, since an error in a page only ends the column early.
func values[T any](c *chunk, r batchReader[T]) []T {
	found, _ := c.found.([]T)
	found = slices.Grow(found[:0], c.count)
	c.found = found
	c.definitions, c.repetitions = c.definitions[:0], c.repetitions[:0]
	for done := 0; done < c.count && c.err == nil; {
		if c.pages.levels.left == 0 {
			_, c.err = c.pages.advance(0)
			continue
		}
		levels := min(c.count-done, c.pages.levels.left)
		wanted := c.takeLevels(done, levels)
		done += levels
		_, count, err := r.ReadBatch(int64(wanted), found[len(found):][:wanted], nil, nil)
		c.err = errors.Join(err, r.Err())
		if c.err == nil && count != wanted {
			c.err = errCount
		}
		found = found[:len(found)+count]
	}
	return found
}

// spread moves values out to their cells, and puts nulls between.
func spread[T any](c *chunk, found []T, null T) []T {
	next := len(found) - 1
	found = found[:c.count]
	for i := c.count - 1; i > next && c.err == nil; i-- {
		found[i] = null
		if i >= len(c.definitions) || c.definitions[i] == c.MaxDefinitionLevel() {
			found[i], next = found[next], next-1
		}
	}
	return found
}
