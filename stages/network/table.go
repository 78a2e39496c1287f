package network

import (
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
)

// A table is probabilities that weigh arcs. Each arc's tag is the place of its count among the statistics.
type table struct {
	*chance.Table
	at     int
	logs   []float64
	binary bool // Each row is no and yes, and users see only the second.
}

// The columns of a binary table.
const (
	no = iota
	yes
)

func (n *Network) addTable(rows, cols int, smoothing float64, frozen bool) *table {
	t := &table{Table: chance.NewTable(rows, cols, smoothing, frozen), at: n.size}
	n.tables = append(n.tables, t)
	n.size += rows * cols
	return t
}

func (n *Network) addBinaryTable(rows int, smoothing float64, frozen bool) *table {
	t := n.addTable(rows, 2, smoothing, frozen)
	t.binary = true
	return t
}

// prepare follows every change of the probabilities.
func (t *table) prepare() {
	for i := 0; t.binary && i < t.Rows; i++ {
		t.Set(i, no, 1-t.At(i, yes)) // so that the parameters restore every bit
	}
	t.logs = t.Logs(t.logs)
}

func (t *table) log(i, j int) float64 { return t.logs[i*t.Cols+j] }

// addArc adds the arc that an entry weighs, with some more weight.
func (t *table) addArc(g *graph.Graph, from, to, i, j int, more float64) {
	g.AddArc(from, to, t.log(i, j)+more, t.at+i*t.Cols+j)
}

// counts returns those of some rows.
func (t *table) counts(statistics []float64, first, rows int) []float64 {
	return statistics[t.at+first*t.Cols:][:rows*t.Cols]
}

// giveChance sets a row of a binary table, unless it is not given.
func (t *table) giveChance(i int, p *float64, name string) error {
	if p == nil {
		return nil
	}
	if !(*p >= 0 && *p <= 1) {
		return plugins.Invalid(name, "is a probability, so it cannot be %v", *p)
	}
	return t.Give(i, []float64{1 - *p, *p}, name)
}
