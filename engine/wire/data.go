package wire

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

type array struct {
	Name string
	Size int
}

func put[T int32 | int64 | float64](w *Wire, values []T) *array {
	if values == nil || w.err != nil {
		return nil
	}
	name, err := w.Arrays.Put(trees.Bytes(values))
	w.fail(err)
	return &array{name, len(trees.Bytes(values))}
}

func get[T int32 | int64 | float64](w *Wire, a *array) []T {
	if a == nil {
		return nil
	}
	contents, err := w.Arrays.Get(a.Name, a.Size)
	w.fail(err)
	if err != nil {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(contents))), a.Size/int(unsafe.Sizeof(T(0))))
}

// These hold a struct without its arrays, and then the arrays' places.
type (
	set struct {
		Bare                           data.Set
		Digest                         string
		Lineage                        any
		Values, Index, Starts, Records *array
		CovariateValues                *array
		OriginNumber                   int
		Origin                         *origin // nil if the other side has it
	}
	origin struct {
		Records         int
		Expands         bool
		Reading         any
		Digest, Label   string
		LabelType       string
		Classes         []string
		Labels, Weights *array
		Columns         []column
		Transcript      []column // none or one
		Spellings       []column
	}
	column struct {
		Bare              data.Column
		Numbers, Integers *array
		Spelling          []column // none or one
	}
	table struct {
		Bare    data.Table
		Set     set
		Columns []column
		Rows    *array
	}
)

func (w *Wire) packSet(s *data.Set) set {
	packed := set{
		Bare:   data.Set{Features: s.Features, Covariates: s.Covariates, Gaps: s.Gaps, Rate: s.Rate, Scrambled: s.Scrambled},
		Digest: s.Digest(), Lineage: trees.Of(s.Lineage), OriginNumber: slices.Index(w.origins, s.Origin),
		Values: put(w, s.Values), Index: put(w, s.Index), Starts: put(w, s.Starts), Records: put(w, s.Records),
		CovariateValues: put(w, s.CovariateValues),
	}
	if packed.OriginNumber < 0 {
		packed.Origin, packed.OriginNumber = w.packOrigin(s.Origin), len(w.origins)
		w.origins = append(w.origins, s.Origin)
	}
	return packed
}

func (w *Wire) packOrigin(o *data.Origin) *origin {
	packed := &origin{
		Records: o.Records, Expands: o.Expands, Reading: trees.Of(o.Reading), Digest: o.Digest(), Label: o.Label, LabelType: o.LabelType, Classes: o.Classes,
		Labels: put(w, o.Labels), Weights: put(w, o.Weights), Spellings: w.packColumns(o.Spellings),
	}
	if w.Carried {
		columns, err := o.Columns(context.Background(), o.Carried)
		w.fail(err)
		packed.Columns = w.packColumns(columns)
	}
	if o.Transcript != nil {
		packed.Transcript = w.packColumns([]*data.Column{o.Transcript})
	}
	return packed
}

func (w *Wire) unpackSet(packed set) *data.Set {
	if p := packed.Origin; p != nil {
		o := data.NewOrigin(p.Records, w.unpackColumns(p.Columns)...)
		o.Expands, o.Label, o.Classes, o.Labels, o.Weights = p.Expands, p.Label, p.Classes, get[int32](w, p.Labels), get[float64](w, p.Weights)
		o.LabelType = p.LabelType
		o.Spellings = w.unpackColumns(p.Spellings)
		o.Reading, _ = p.Reading.(map[string]any)
		for _, c := range w.unpackColumns(p.Transcript) {
			o.Transcript = c
		}
		if w.Serving {
			o.Locate = func(record int) string { return fmt.Sprintf(mark, packed.OriginNumber, record) }
		}
		w.origins = append(w.origins, o.WithDigest(p.Digest))
	}
	s := packed.Bare
	s.Values, s.Index, s.Starts, s.Records = get[float64](w, packed.Values), get[int32](w, packed.Index), get[int32](w, packed.Starts), get[int32](w, packed.Records)
	s.CovariateValues = get[float64](w, packed.CovariateValues)
	s.Origin = w.origins[packed.OriginNumber]
	w.fail(trees.Bind(trees.Of(packed.Lineage), &s.Lineage))
	return s.WithDigest(packed.Digest)
}

func (w *Wire) packColumns(columns []*data.Column) []column {
	packed := make([]column, len(columns))
	for i, c := range columns {
		packed[i] = column{data.Column{Name: c.Name, Type: c.Type, Symbols: c.Symbols}, put(w, c.Numbers), put(w, c.Integers), nil}
		if c.Spelling != nil {
			packed[i].Spelling = w.packColumns([]*data.Column{c.Spelling})
		}
	}
	return packed
}

func (w *Wire) unpackColumns(packed []column) []*data.Column {
	columns := make([]*data.Column, len(packed))
	for i, c := range packed {
		c.Bare.Numbers, c.Bare.Integers = get[float64](w, c.Numbers), get[int64](w, c.Integers)
		for _, spelling := range w.unpackColumns(c.Spelling) {
			c.Bare.Spelling = spelling
		}
		columns[i] = &c.Bare
	}
	return columns
}
