package graph

import "math"

// widening runs a pass, with wider and wider beams while it finds no path.
func (p *Pass) widening(run func() (float64, error)) (float64, error) {
	for p.openBeam(); ; p.beam, p.most = 4*p.beam, 4*p.most {
		total, err := run()
		if err != nil || total > impossible || !p.pruned {
			return total, err
		}
	}
}

func (p *Pass) openBeam() {
	p.beam, p.most = p.Beam, p.Most
	if p.Beam == 0 {
		p.beam, p.most = math.Inf(1), 0
	}
}

// floor is the score, against the best, under which states are out of the beam. A histogram finds how far down
// there are not too many.
func (p *Pass) floor(scores []float64, best float64) float64 {
	const bins = 128
	if p.most == 0 || len(scores) <= p.most {
		return -p.beam
	}
	var counts [bins]int
	perBin := bins / p.beam
	for _, score := range scores {
		if bin := (best - score) * perBin; bin < bins {
			counts[int(bin)]++
		}
	}
	held := counts[0]
	for bin := 1; bin < bins; bin++ {
		held += counts[bin]
		if held > p.most {
			return -float64(bin) / perBin
		}
	}
	return -p.beam
}
