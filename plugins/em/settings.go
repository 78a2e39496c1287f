package em

import "cmp"

// Settings is the em block.
type Settings struct {
	Effort        string   `baum:"effort" default:"standard" choices:"quick standard thorough" help:"How hard to look for the best fit. quick is one start and a loose stop, for huge models; thorough is for a paper."`
	MaxIterations *int     `baum:"max_iterations" range:"0 1000000" help:"The most M-steps from one start. The default is 1000, or 100 with a tolerance or a quick effort."`
	Tolerance     *float64 `baum:"tolerance" range:"0 1e9" help:"Asks for plain EM steps, until one gains less than this in mean log-likelihood a row. 0 runs exactly max_iterations of them, from one start. By default steps are accelerated, until little is left to gain."`
	Restarts      *int     `baum:"restarts" range:"1 10000" help:"Runs this many starts in place of the search, and keeps the best."`
	Freeze        []string `baum:"freeze" help:"The names of parameters that keep their starting values."`
	Relevance     float64  `baum:"relevance" range:"0 1e12" help:"Turns on MAP adaptation: each density of the starting model counts as this many rows."`
}

// The efforts, besides the standard one.
const (
	Quick    = "quick"
	Thorough = "thorough"
)

// Limit is the most M-steps from one start.
func (s Settings) Limit() int {
	switch {
	case s.MaxIterations != nil:
		return *s.MaxIterations
	case s.Tolerance != nil || s.Effort == Quick:
		return 100
	}
	return 1000
}

// Counted reports whether the user asks for a number of steps, and not for convergence.
func (s Settings) Counted() bool { return s.Limit() == 0 || s.Tolerance != nil && *s.Tolerance == 0 }

// searches reports whether the settings leave the starts to baum.
func (s Settings) searches() bool {
	return s.Restarts == nil && s.Effort != Quick && !s.Counted()
}

// once is the settings for one start, with plain steps down to a tolerance that the effort may tighten.
func (s Settings) once(tolerance float64) Settings {
	if s.Effort == Thorough {
		tolerance /= 30
	}
	s.MaxIterations = new(s.Limit())
	s.Tolerance = cmp.Or(s.Tolerance, &tolerance)
	s.Effort = Quick
	return s
}

// rule says when a climb over rows of some total weight has converged.
func (s Settings) rule(weight float64) rule {
	switch {
	case s.Tolerance != nil:
		return smallStep(*s.Tolerance * weight)
	case s.Effort == Quick:
		return smallStep(1e-3 * weight)
	case s.Effort == Thorough:
		return littleLeft(max(1e-4, 1e-10*weight), watch).unlessGrowing()
	}
	return littleLeft(max(1e-2, 1e-8*weight), watch).unlessGrowing()
}

// grain is how finely a search tells fits apart, on rows of some total weight. A tolerance says that small gains do not
// matter, and a climb that it stops leaves ten of them or more.
func (s Settings) grain(weight float64) float64 {
	if s.Tolerance == nil {
		return alike
	}
	return max(alike, 10**s.Tolerance*weight)
}
