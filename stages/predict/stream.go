package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/filtering"
)

// ErrWhole says that a task can answer no row before it has seen the last of its sequence.
var ErrWhole = errors.New("the task needs whole sequences")

// A Stream answers rows as they arrive, whose sequences may be interleaved. It keeps only a filter and a few rows for
// each sequence. It serves one goroutine, and must not be used after an error.
type Stream struct {
	*sequences
	model   *Model
	request Request
	filter  filtering.Filter // that each sequence's is forked from; nil if rows are independent
	reach   reach
	units   data.Set // the features and covariates of the last rows, for their units
}

// NewStream starts a stream. By default an HMM filters, and each row gets a score of its own. A task that needs whole
// sequences gives [ErrWhole].
func (m *Model) NewStream(r Request) (*Stream, error) {
	order := *cmp.Or(r.Order, &m.reading.Order)
	s := &Stream{model: m, sequences: &sequences{column: m.sequenceOf(r), order: order, byID: map[string]*sequence{}}}
	if r.Task == "" && m.Task() == Viterbi && filtering.NewFilter(m.model, 0) != nil && m.reading.Tokens == "" {
		r.Task = Filter
	}
	r.Task = cmp.Or(r.Task, m.Task())
	if r.Task == Score && m.reading.Tokens == "" {
		r.Per = cmp.Or(r.Per, "row")
	}
	s.request = r
	if err := m.Check(r); err != nil {
		return nil, err
	}
	if m.reading.Tokens != "" { // Each record is a whole sequence.
		return s, nil
	}
	if err := s.chooseFilter(); err != nil {
		return nil, err
	}
	var err error
	if s.reach, err = m.reach(); err != nil {
		return nil, err
	}
	return s, nil
}

// chooseFilter finds whether the task can go row by row, and the filter that it then needs.
func (s *Stream) chooseFilter() error {
	r, m := s.request, s.model
	perRow := r.Per == "row" || r.Per == "" && (r.Task != Classify || s.column == "")
	if !perRow || r.Task == Forecast || r.Task == Words {
		return ErrWhole
	}
	if !m.model.Sequential() {
		return nil
	}
	ender, mayEnd := m.model.(filtering.Ender)
	mixesClasses := r.Class == "" && len(m.trained.Classes) > 0
	if r.Task != Filter && (r.Task != Score || mixesClasses || mayEnd && ender.Ends()) {
		return ErrWhole
	}
	if _, err := m.trained.Class(r.Class); err != nil {
		return err
	}
	s.filter = filtering.NewFilter(m.model, max(0, slices.Index(m.trained.Classes, r.Class)))
	if s.filter == nil {
		return ErrWhole
	}
	return nil
}

// Request returns the request with the defaults of a stream filled in.
func (s *Stream) Request() Request { return s.request }

// Delay counts the later rows of its sequence that a row's answer waits for.
func (s *Stream) Delay() int { return s.reach.after }

// Push takes the next rows, one or many, as [Model.Predict] does. It returns the lines that can now be answered, which
// may be none. A model with lags has no line for each sequence's first rows.
func (s *Stream) Push(ctx context.Context, columns ...*Column) (Table, error) {
	set, err := s.model.newSet(columns, "")
	if err != nil {
		return nil, err
	}
	return s.PushSet(ctx, set)
}

// PushSet is [Stream.Push] for rows that a source has read, as they came and with no sequences.
func (s *Stream) PushSet(ctx context.Context, set *data.Set) (_ Table, err error) {
	defer blame.Recover(&err)
	if s.filter == nil && s.reach == (reach{}) {
		return s.model.PredictSet(ctx, s.request, set)
	}
	of, err := s.find(ctx, set)
	if err != nil {
		return nil, err
	}
	if s.reach == (reach{}) {
		return s.answer(ctx, set, of, nil)
	}
	w, err := s.extend(ctx, set, of)
	if err != nil {
		return nil, err
	}
	return s.answerWindow(ctx, w, s.reach.after)
}

// Close ends every sequence, and returns the lines that were waiting for later rows.
func (s *Stream) Close(ctx context.Context) (_ Table, err error) {
	defer blame.Recover(&err)
	if s.reach.after == 0 {
		return nil, nil
	}
	return s.answerWindow(ctx, s.remainder(), 0)
}

// answer does the task on the due records of a set, or on all if due is nil. Of has each record's sequence.
func (s *Stream) answer(ctx context.Context, set *data.Set, of []*sequence, due []bool) (Table, error) {
	d, err := s.model.trained.Prepare(ctx, s.model.registry, set)
	if err != nil {
		return nil, err
	}
	if due != nil {
		all := d.Set
		d.Set = all.Select(func(row int) bool { return due[all.Record(row)] })
	}
	if s.filter != nil {
		return s.follow(d, of).Flatten(ctx)
	}
	r := s.request
	if slices.Contains(blocks[r.Task].takes, "per") {
		r.Per = "row"
	}
	if r.Task == Filter { // Of independent rows that is the same, and takes transforms that look ahead.
		r.Task = Posterior
	}
	return s.model.PredictSet(ctx, r, d.Set)
}

// A reach is how many neighbouring rows an answer depends on, apart from a filter's state.
type reach struct {
	before, after int
	lags          int // The first rows of a sequence, which get no answer. They count in before too.
}

func (m *Model) reach() (r reach, err error) {
	for i, transform := range m.transforms {
		switch t := transform.(type) {
		case data.RowTransform:
		case data.LocalTransform:
			before, after := t.Reach()
			r.before += before
			r.after += after
		default:
			return r, fmt.Errorf("the model's %s transform may need every row of a sequence or a group, and so cannot follow a stream; "+
				"give the data as a file", m.trained.Lineage[i].Type)
		}
	}
	for _, c := range m.trained.Covariates {
		r.lags = max(r.lags, c.Lag)
	}
	r.before += r.lags
	return r, nil
}
