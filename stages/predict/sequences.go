package predict

import (
	"context"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/model"
)

// MostSequences is how many sequences a stream remembers. It cannot know that one has ended.
const MostSequences = 1 << 20

// A sequence is what a stream remembers of one.
type sequence struct {
	filter  filtering.Filter
	latest  float64 // in the order column
	tail    []row   // the last rows that transforms and lags need
	waiting int     // of those, the ones that are not answered yet
	lost    bool    // A row was impossible, and so the filter knows nothing any more.
}

// sequences are those of one stream.
type sequences struct {
	column, order string
	byID          map[string]*sequence
	all           []*sequence // in order of appearance
	layout        int         // the first of isoLayouts that the order column may have
	dated         bool        // It has that one.
}

// find returns the sequence of each of a set's records.
func (s *sequences) find(ctx context.Context, set *data.Set) ([]*sequence, error) {
	ids := data.NewColumn("", data.Type{Kind: data.Integer}, set.Rows())
	if s.column != "" {
		var err error
		if ids, err = set.Column(ctx, s.column); err != nil {
			return nil, fmt.Errorf("the rows must name their sequence, but %w", err)
		}
	}
	if err := complete(ids, set.Origin); err != nil {
		return nil, err
	}
	groups, firsts := ids.Groups()
	of := make([]*sequence, len(groups))
	for _, first := range firsts {
		id := data.Plain(ids.Text(first))
		if s.byID[id] == nil {
			s.byID[id] = &sequence{latest: math.Inf(-1)}
			s.all = append(s.all, s.byID[id])
		}
		if len(s.all) > MostSequences {
			return nil, fmt.Errorf("%s starts one more sequence than the limit of %d for a stream", set.Place(first), MostSequences)
		}
		of[first] = s.byID[id]
	}
	for record, group := range groups {
		of[record] = of[firsts[group]]
	}
	return of, s.checkOrder(ctx, set, of)
}

// checkOrder refuses a row that comes too late, if the rows have the training data's order column.
func (s *sequences) checkOrder(ctx context.Context, set *data.Set, of []*sequence) error {
	if s.order == "" || data.Match(s.order, set.Origin.Carried) < 0 {
		return nil
	}
	order, err := set.Origin.Column(ctx, s.order)
	if err != nil {
		return err
	}
	for record, own := range of {
		now := s.timeOf(order, record)
		if now < own.latest {
			return fmt.Errorf("%s, column %q: %s is less than in the row before it, but a stream's rows must come in order",
				set.Place(record), order.Name, order.Text(record))
		}
		if !math.IsNaN(now) {
			own.latest = now
		}
	}
	return nil
}

// isoLayouts need no other cell to settle how they are read.
var isoLayouts = []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04", "2006-01-02T15:04"}

// timeOf gives a cell of the order column as a number, or NaN. The first cell of text settles the layout of all.
func (s *sequences) timeOf(order *Column, record int) float64 {
	if order.Kind != data.Text || order.IsNull(record) {
		return order.Number(record)
	}
	for ; s.layout < len(isoLayouts); s.layout++ {
		moment, err := time.Parse(isoLayouts[s.layout], order.Text(record))
		if err == nil {
			s.dated = true
			return float64(moment.UnixMicro())
		}
		if s.dated {
			break
		}
	}
	return math.NaN()
}

// follow takes each row into its sequence's filter, and makes the table that decode "filter" or score would.
func (s *Stream) follow(d *model.Data, of []*sequence) *data.Table {
	table := s.model.trained.NewTable(d, false)
	var filter filtering.Filter
	var visit func(row int, logLikelihood float64)
	if s.request.Task == Score {
		scores := table.Add("log_likelihood", data.Number).Numbers
		visit = func(row int, logLikelihood float64) { scores[row] = logLikelihood }
	} else {
		note := s.addStates(table)
		visit = func(row int, _ float64) { note(row, filter.Posterior()) }
	}
	for first, end := 0, 0; first < d.Rows(); first = end {
		own := of[d.Record(first)]
		for end < d.Rows() && of[d.Record(end)] == own {
			end++
		}
		if own.filter == nil {
			own.filter = s.filter.Fork()
		}
		filter = own.filter
		filter.Steps(d, first, end, func(row int, logLikelihood float64) {
			if math.IsInf(logLikelihood, -1) && !own.lost {
				own.lost = true
				s.request.Observer().Warn(d.Place(row) + " is impossible under the model, so its sequence has no states or scores from there on")
			}
			visit(row, logLikelihood)
		})
	}
	return table
}

// addStates gives a table the columns of the states, and returns the function that fills a line of them.
func (s *Stream) addStates(table *data.Table) func(line int, posterior []float64) {
	if s.request.Class != "" {
		table.LabelType = "" // The labels named no states.
	}
	names := s.model.States()
	states := table.AddText("state", names).Integers
	for _, name := range names {
		table.Add("p_"+name, data.Number)
	}
	return func(line int, posterior []float64) {
		states[line] = int64(floats.MaxIdx(posterior))
		if math.IsNaN(posterior[0]) {
			states[line] = data.Null
		}
		for state, c := range table.Columns[1:] {
			c.Numbers[line] = posterior[state]
		}
	}
}
