package transform

import "github.com/baum-pipelines/baum/plugins/data"

// What a frame in digital silence becomes.
const (
	missing = "missing"
	floored = "floor"
)

// suitableSilence leaves silence out, unless it is what tells the pauses between a transcript's words.
func (m mfccSettings) suitableSilence(s *data.Set) string {
	const often = 0.01
	if m.DynamicRange > 0 {
		return floored
	}
	if !s.Transcribed() || s.Rate == 0 || len(s.Features) != 1 {
		return missing
	}
	shortest, silent := m.shortestSilence(s), 0
	for i := range s.Sequences() {
		samples := samplesOf(s, i)
		if isSilent(samples, 0, len(samples)) { // A failed take has no pauses.
			continue
		}
		for at := 0; at < len(samples); at += shortest {
			if isSilent(samples, at, shortest) {
				silent += shortest
			}
		}
	}
	if float64(silent) >= often*float64(s.Rows()) {
		return floored
	}
	return missing
}

// shortestSilence is half a window, in a set's own samples.
func (m mfccSettings) shortestSilence(s *data.Set) int { return max(2, int(m.Window*s.Rate/2)) }

// isSilent reports whether a sample lies within a run of equal ones, of at least some length.
func isSilent(samples []float64, at, least int) bool {
	at = min(at, len(samples)-1)
	first, end := at, at+1
	for first > 0 && end-first < least && samples[first-1] == samples[at] {
		first--
	}
	for end < len(samples) && end-first < least && samples[end] == samples[at] {
		end++
	}
	return end-first >= least
}
