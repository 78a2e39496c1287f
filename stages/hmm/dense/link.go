package dense

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// link finds the messages at the edges of each long sequence's stretches, and the sequence's log-likelihood.
//
// For a mixing chain it finds every stretch's transfer matrix, T_ij = p(the stretch, last state j | state i before
// it), on all lanes and cores, and carries the messages through those. For any other it walks the rows in log space.
func (g *Graph) link(ctx context.Context, p Pass, long [][]*piece) error {
	if len(long) == 0 {
		return nil
	}
	var pieces []*piece
	for _, stretches := range long {
		if g.mixing {
			pieces = append(pieces, stretches[1:]...)
		}
	}
	var transfers sync.Map
	groups := fillLanes(pieces)
	err := parallel.Each(ctx, len(groups), func(i int) error {
		t := g.trellises.Get()
		defer g.trellises.Put(t)
		for lane, transfer := range t.transfers(ctx, p.Data, groups[i]) {
			transfers.Store(groups[i][lane], transfer)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return parallel.Each(ctx, 2*len(long), func(i int) error {
		t := g.trellises.Get()
		defer g.trellises.Put(t)
		stretches := long[i/2]
		if i%2 == 0 {
			p.LogLikelihoods[stretches[0].line] = t.linkForward(ctx, p.Data, stretches, &transfers)
		} else if p.Statistics != nil || p.Posteriors != nil {
			t.linkBackward(ctx, p.Data, stretches, &transfers)
		}
		return ctx.Err()
	})
}

// A transfer is T_ij = exp(scales[i])·rows[i][j]. Once the chain has forgotten its start, one row serves for all.
type transfer struct{ scales, rows []float64 }

func (x transfer) row(i int) []float64 {
	n := len(x.scales)
	return x.rows[min(i*n, len(x.rows)-n):][:n]
}

func (t *trellis) linkForward(ctx context.Context, d *model.Data, stretches []*piece, transfers *sync.Map) (total float64) {
	var message []float64
	for _, p := range stretches {
		p.before = message
		found, ok := transfers.Load(p)
		if !ok {
			message = t.forwardInLogs(ctx, d, p, func(_ int, _ []float64, logC float64) { total += logC })
			continue
		}
		x, weights := found.(transfer), make([]float64, t.n)
		for i := range weights {
			weights[i] = message[i] + x.scales[i]
		}
		total, message = total+normalize(weights), make([]float64, t.n)
		for i, log := range weights {
			for j, v := range x.row(i) {
				message[j] += exp(log) * v
			}
		}
		for j, v := range message {
			message[j] = math.Log(v)
		}
	}
	return total
}

func (t *trellis) linkBackward(ctx context.Context, d *model.Data, stretches []*piece, transfers *sync.Map) {
	for i := len(stretches) - 1; i > 0; i-- {
		p := stretches[i]
		found, ok := transfers.Load(p)
		if !ok {
			stretches[i-1].after = t.backwardInLogs(ctx, d, p, func(int, []float64, []float64) {})
			continue
		}
		x, beta, message := found.(transfer), slices.Repeat([]float64{1}, t.n), make([]float64, t.n)
		for j, log := range p.after {
			beta[j] = exp(log)
		}
		for state := range message {
			message[state] = x.scales[state] + math.Log(kernel.WeightedSum(x.row(state), beta))
		}
		normalize(message)
		stretches[i-1].after = message
	}
}

// transfers runs the forward pass from each state. It gives nil if a row is too unlikely for scaled arithmetic.
func (t *trellis) transfers(ctx context.Context, d *model.Data, group []*piece) []transfer {
	starts, logs := make([]kernel.Matrix, t.n), make([][lanes]float64, t.n)
	for i := range starts {
		starts[i] = kernel.NewMatrix(t.n, lanes)
		copy(starts[i].Row(i), kernel.Ones)
	}
	found, k := make([]transfer, len(group)), t.block(0)
	for first := 0; first < group[0].length && ctx.Err() == nil; first += steps {
		logScales := t.emit(d, group, first, k)
		for i, alpha := range starts {
			for s := range steps {
				kernel.Product(t.message, t.into.Matrix, nil, alpha)
				kernel.Advance(alpha, t.message, k.at[s].b, k.inverse[s*lanes:], least)
			}
			if !(kernel.Sum(k.inverse) < 1e120) {
				return nil
			}
			t.addLogs(&logs[i], group, first, logScales, k.inverse)
		}
		if len(starts) > 1 && forgotten(starts) {
			starts = starts[:1]
			for i := 1; i < t.n; i++ { // From here on these hold their distance from the first.
				for lane := range lanes {
					logs[i][lane] -= logs[0][lane]
				}
			}
		}
		for lane := len(group) - 1; lane >= 0 && group[lane].length <= first+steps; lane-- {
			found[lane], group = laneTransfer(starts, logs, lane), group[:max(1, lane)]
		}
	}
	return found
}

// forgotten reports whether every start has led to the same α.
func forgotten(starts []kernel.Matrix) bool {
	for _, alpha := range starts[1:] {
		for at, v := range alpha.Data {
			if math.Abs(v-starts[0].Data[at]) > 1e-13*v+1e-200 {
				return false
			}
		}
	}
	return true
}

func laneTransfer(starts []kernel.Matrix, logs [][lanes]float64, lane int) transfer {
	x := transfer{make([]float64, len(logs)), make([]float64, 0, len(starts)*len(logs))}
	for i := range logs {
		x.scales[i] = logs[i][lane]
		if i >= len(starts) {
			x.scales[i] += logs[0][lane]
			continue
		}
		for j := range logs {
			x.rows = append(x.rows, starts[i].At(j, lane))
		}
	}
	return x
}
