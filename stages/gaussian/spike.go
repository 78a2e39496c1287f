package gaussian

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/stages/gaussian/square"
	"github.com/baum-pipelines/baum/stages/gaussian/structure"
)

// findSpikes marks the members that hug a handful of nearly equal or coplanar rows. Among many rows some handful always
// lies so, and its likelihood can beat that of any true fit. A prior keeps members from that.
func (b *bank) findSpikes(findings []finding) {
	free := b.structure.Volume == structure.Varying || b.structure.Shape == structure.Varying
	if !free || b.Siblings == 1 || b.anchor != nil || b.IsFrozen("covariance") {
		return
	}
	spanned := float64(b.structure.Span() + b.span - b.width) // This many rows always lie flat.
	handful := 5 * (spanned + 1)
	for first := 0; first < b.Size; first += b.Siblings {
		siblings := findings[first:][:b.Siblings]
		var usual *spread
		var total float64
		for i := range siblings {
			f := &siblings[i]
			if f.degenerate || f.weight >= handful || f.weight < 1 || b.shrinkageRows(first+i) > 0 {
				continue
			}
			if usual == nil {
				usual, total = b.usualSpread(first, siblings)
			}
			own := b.members[first+i].spread
			f.degenerate = usual != nil && b.flat(own, usual, f.floored) &&
				(f.weight-spanned)*b.narrowness(own, usual) < logChoose(total, f.weight)+math.Log(rare)
		}
	}
}

// A narrow handful is real if chance would give its like once in this many data sets.
const rare = 1e4

// usualSpread is the mean covariance of some siblings' rows. It also returns their weight.
func (b *bank) usualSpread(first int, siblings []finding) (*spread, float64) {
	total := 0.0
	for _, f := range siblings {
		total += f.weight
	}
	values := make([]float64, len(b.members[first].spread.values))
	for i, f := range siblings {
		square.AddScaled(values, f.weight/total, b.members[first+i].spread.values)
	}
	return newSpread(values, b.width, b.full), total
}

// flat reports whether a spread has a tenth of the usual deviation in some direction, or would have none but for the
// data's resolution.
func (b *bank) flat(own, usual *spread, floored bool) bool {
	if floored && !b.floor.chosen && len(b.constants) == 0 {
		return true
	}
	rest := slices.Clone(own.values)
	square.AddScaled(rest, -0.01, usual.values)
	return !b.definite(rest, make([]float64, b.width))
}

// narrowness is about minus the log of the chance that a usual row falls within a spread: ½ log (|(Σ + U)/2| / |Σ|).
func (b *bank) narrowness(own, usual *spread) float64 {
	between := slices.Clone(own.values)
	square.AddScaled(between, 1, usual.values)
	scale(between, 0.5)
	if s := newSpread(between, b.width, b.full); s != nil {
		return own.peak - s.peak
	}
	return 0
}

// logChoose is the log of the number of ways to choose some of all.
func logChoose(all, some float64) float64 {
	logFactorial := func(n float64) float64 {
		log, _ := math.Lgamma(n + 1)
		return log
	}
	return logFactorial(all) - logFactorial(some) - logFactorial(all-some)
}
