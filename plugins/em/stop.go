package em

import "math"

// A rule says from a climb's history whether it has converged. promises are the gains that its steps were expected
// to leave, the latest last; plain EM steps make none.
type rule func(history, promises []float64) bool

// smallStep is the textbook's rule: one step gained less than some amount. An amount of 0 never stops.
func smallStep(least float64) rule {
	return func(history, _ []float64) bool {
		return least > 0 && len(history) > 1 && gain(history, 0) < least
	}
}

// littleLeft holds once the estimate of all that is left to gain has been well under some amount for some steps.
// One small step shows nothing, since a plateau has those too.
func littleLeft(most float64, watched int) rule {
	return func(history, promises []float64) bool {
		return isAtRest(history) || left(history, promises, watched) < most/10 // Such estimates run low.
	}
}

// isAtRest reports whether a climb has reached a fixed point.
func isAtRest(history []float64) bool {
	return len(history) > 1 && gain(history, 0) <= 1e-14*math.Abs(history[0])
}

// unlessGrowing does not trust a promise that has just grown: the climb is finding a slope that it had not seen.
func (r rule) unlessGrowing() rule {
	return func(history, promises []float64) bool {
		last := len(promises) - 1
		growing := last > 0 && promises[last] > promises[last-1]
		return r(history, promises) && (!growing || isAtRest(history))
	}
}

// An estimate rests on the last few steps. The last climb watches more, since a slow direction shows late.
const (
	glance = 3
	watch  = 5
)

// left estimates what a climb has still to gain. Gains that shrink by a ratio r leave gain·r/(1 − r), and a
// quasi-Newton step knows the top of its own parabola.
func left(history, promises []float64, watched int) (most float64) {
	if len(history) < watched+2 {
		return math.Inf(1)
	}
	for back := range watched {
		last := gain(history, back)
		if len(promises) >= watched {
			most = max(most, last, promises[len(promises)-1-back])
			continue
		}
		ratio := last / gain(history, back+1)
		if !(ratio < 1) {
			return math.Inf(1)
		}
		most = max(most, last/(1-ratio))
	}
	// A long climb has crossed plateaus before, and must have been level for a part of its length.
	return max(most, history[len(history)-1]-history[len(history)-1-len(history)/16])
}

// gain is that of the last step, or of one some steps before it.
func gain(history []float64, back int) float64 {
	at := len(history) - 1 - back
	return history[at] - history[at-1]
}

// orBehind also gives up a climb that will not reach a rival's objective.
func (r rule) orBehind(rival float64) rule {
	const margin = 10 // for the estimate's error
	return func(history, promises []float64) bool {
		return r(history, promises) || history[len(history)-1]+margin*left(history, promises, glance) < rival
	}
}
