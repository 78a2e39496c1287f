package structure

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

const (
	tiny       = 1e-300
	mostRounds = 200
	settled    = 1e-9
)

// table has a row of zeros for each sibling.
func (s Structure) table(siblings int) [][]float64 {
	rows, room := make([][]float64, siblings), make([]float64, siblings*s.Width)
	for k := range rows {
		rows[k] = room[k*s.Width:][:s.Width]
	}
	return rows
}

// fitVariances fits the volumes and shapes to the scatters along given axes.
func (s Structure) fitVariances(p Problem, axes, along [][]float64, sizes []float64) [][]float64 {
	variances, least := s.table(len(along)), s.table(len(along))
	for k := range along {
		for d, v := range along[k] {
			variances[k][d] = max(v, tiny)
			least[k][d] = p.Least[k][d]
			if axes == nil {
				continue
			}
			least[k][d] = 0
			for i, part := range axes[s.Axes.copyOf(k)][d*s.Width:][:s.Width] {
				least[k][d] += part * part * p.Least[k][i]
			}
		}
	}
	switch {
	case s.Shape == Equal:
		s.equalizeShapes(p.Weights, variances, least, sizes)
	case s.Volume == Equal:
		s.equalizeVolumes(p.Weights, variances, least)
	}
	for k, own := range variances {
		for d := range own {
			own[d] = max(own[d], least[k][d])
		}
	}
	return variances
}

// equalizeVolumes scales each sibling's variances by a factor c that gives them the volume λ, where Σ n/c = Σ n. If none
// meets its floor, λ = Σ n·|S|^(1/D) / Σ n.
func (s Structure) equalizeVolumes(weights []float64, variances, least [][]float64) {
	logs, floors := s.table(len(weights)), s.table(len(weights))
	factors, total := make([]float64, len(weights)), kernel.Sum(weights)
	volume, lowest := 0.0, math.Inf(-1)
	for k := range variances {
		floored := 0.0
		for d, v := range variances[k] {
			logs[k][d], floors[k][d] = math.Log(v), math.Log(max(least[k][d], tiny))
			floored += max(logs[k][d], floors[k][d])
		}
		volume += weights[k] / total * math.Exp(floored/float64(s.Width))
		lowest = max(lowest, kernel.Sum(floors[k])/float64(s.Width))
	}
	logVolume := math.Log(volume)
	for round := range mostRounds {
		balance := 0.0
		for k := range variances {
			factors[k] = math.Exp(level(logs[k], floors[k], max(logVolume, lowest)))
			balance += weights[k] / total / factors[k]
		}
		if !(math.Abs(balance-1) > settled) || logVolume <= lowest && balance < 1 {
			break
		}
		logVolume += math.Log(balance) / float64(1+round/4) // Floors steepen the balance, and so make it overshoot.
	}
	for k, own := range variances {
		for d := range own {
			own[d] *= factors[k]
		}
	}
}

// level solves mean(max(logs + x, floors)) = target. From above, each step leaves more of the logs at their floors.
func level(logs, floors []float64, target float64) float64 {
	x := math.Inf(1)
	for range logs {
		rest, free := target*float64(len(logs)), 0
		for d, log := range logs {
			if log+x > floors[d] {
				rest -= log
				free++
			} else {
				rest -= floors[d]
			}
		}
		if free == 0 || rest/float64(free) >= x {
			break
		}
		x = rest / float64(free)
	}
	return x
}

// equalizeShapes sets A = Σ n·S/λ / Σ n and, in turn with that if they vary, λ = tr(A⁻¹S)/D.
func (s Structure) equalizeShapes(weights []float64, variances, least [][]float64, volumes []float64) {
	if s.Volume == Equal {
		volumes = slices.Repeat([]float64{1}, len(weights))
	}
	shape, total := make([]float64, s.Width), kernel.Sum(weights)
	for range mostRounds {
		clear(shape)
		for k, own := range variances {
			square.AddScaled(shape, weights[k]/total/volumes[k], own)
		}
		for k, own := range least {
			for d, v := range own {
				shape[d] = max(shape[d], v/volumes[k])
			}
		}
		change := 0.0
		for k := 0; s.Volume == Varying && k < len(volumes); k++ {
			volume, lowest := 0.0, 0.0
			for d, v := range variances[k] {
				volume += v / shape[d]
				lowest = max(lowest, least[k][d]/shape[d])
			}
			volume = max(volume/float64(s.Width), lowest)
			change = max(change, math.Abs(volume/volumes[k]-1))
			volumes[k] = volume
		}
		if !(change > settled) {
			break
		}
	}
	for k, own := range variances {
		for d := range own {
			own[d] = volumes[k] * shape[d]
		}
	}
}
