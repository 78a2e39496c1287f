package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// A sink takes one column, a part at a time and on many goroutines.
type sink struct {
	field    Field
	numbers  bool
	optional bool // A file may lack the column, whose cells are then missing.
	store    func(p part, piece *data.Column) error
}

// A batch is sinks that are filled together.
type batch struct {
	sinks []sink
	then  func(p part, pieces []*data.Column) error // takes the pieces of the sinks that have no store
}

// read fills batches from every part. A part of a file that is not columnar is read only once.
func (t *table) read(ctx context.Context, batches []batch) error {
	each := 1
	if t.parts[0].Columnar {
		each = len(batches)
	}
	return parallel.Each(ctx, len(t.parts)*each, func(i int) error {
		p, mine := t.parts[i/each], batches
		if each > 1 {
			mine = batches[i%each:][:1]
		}
		var sinks []sink
		for _, b := range mine {
			sinks = append(sinks, b.sinks...)
		}
		return p.each(sinks, func(block part, pieces []*data.Column) (err error) {
			for _, b := range mine {
				for j := 0; err == nil && j < len(b.sinks) && b.then == nil; j++ {
					err = b.sinks[j].store(block, pieces[j])
				}
				if err == nil && b.then != nil {
					err = b.then(block, pieces[:len(b.sinks)])
				}
				pieces = pieces[len(b.sinks):]
			}
			return cmp.Or(err, ctx.Err())
		})
	})
}

// request finds the sinks' columns in the part's file. It returns what to read, and which sink each of those is for.
func (p part) request(sinks []sink) (requests []Request, targets []int, err error) {
	for i, s := range sinks {
		place, found := p.places[s.field.Name]
		switch {
		case !found && s.optional:
		case !found:
			return nil, nil, fmt.Errorf("%s has no column %q, as other files do", p.name, s.field.Name)
		case place == ambiguous:
			return nil, nil, fmt.Errorf("%s has two columns named %q; rename one", p.name, s.field.Name)
		case s.field.Unread != "":
			return nil, nil, fmt.Errorf("%s: the column %q holds %s, which baum cannot read", p.name, s.field.Name, s.field.Unread)
		case s.field.clash != "" && !s.optional:
			return nil, nil, errors.New(s.field.clash)
		case place < len(p.Fields)-len(p.constants) && (p.Fields[place].Loose || !p.Fields[place].Blank):
			requests, targets = append(requests, Request{place, s.numbers}), append(targets, i)
		}
	}
	return requests, targets, nil
}

// each visits the part's blocks, each with a piece for every sink. It holds the file to the rows that it promised.
func (p part) each(sinks []sink, visit func(block part, pieces []*data.Column) error) error {
	requests, targets, err := p.request(sinks)
	if err != nil {
		return err
	}
	block, pieces, errCount := p, make([]*data.Column, len(sinks)), errors.New("the file is damaged: a column has another length than its rows")
	var unread []int
	for i := range sinks {
		if _, isRead := slices.BinarySearch(targets, i); !isRead {
			unread = append(unread, i)
		}
	}
	var visitErr error
	converted := make([]data.Column, len(requests)) // Every block uses their room again.
	take := func(rows int, columns []*data.Column) (err error) {
		for j, c := range columns {
			if rows < 1 || c.Len() != rows && (!p.Fields[requests[j].Field].List || c.Len() == 0 || c.Len()%rows != 0) {
				return errCount
			}
			if pieces[targets[j]], err = sinks[targets[j]].field.inUnit(c); err != nil {
				return err
			}
			if piece := pieces[targets[j]]; requests[j].Numbers && piece.Kind == data.Integer {
				converted[j].Numbers = floats(converted[j].Numbers, piece.Integers)
				pieces[targets[j]] = &converted[j]
			}
		}
		for _, i := range unread {
			pieces[i] = constantColumn(p.constant(sinks[i].field.Name), rows)
		}
		block.Rows = rows
		if block.first+rows > p.first+p.Rows {
			return errCount
		}
		visitErr = visit(block, pieces)
		block.first += rows
		return visitErr
	}
	err = Guard(p.name, func() error {
		if len(requests) == 0 {
			return take(p.Rows, nil)
		}
		if err := p.Read(requests, take); err != nil || block.first == p.first+p.Rows {
			return err
		}
		return errCount
	})
	return cmp.Or(visitErr, err)
}

// constant returns the value that a file's name gives a column, or "".
func (f *file) constant(name string) string {
	if place, found := f.places[name]; found {
		return f.constants[f.Fields[place].Name]
	}
	return ""
}

func constantColumn(value string, rows int) *data.Column {
	text := data.Type{Kind: data.Text}
	if value == "" {
		return &data.Column{Type: text, Integers: slices.Repeat([]int64{data.Null}, rows)}
	}
	return &data.Column{Type: text, Symbols: []string{value}, Integers: make([]int64, rows)}
}
