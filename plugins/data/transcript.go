package data

import "strings"

// Transcribed reports whether the source named a transcript.
func (s *Set) Transcribed() bool { return s.Origin.Transcript != nil }

// Transcript returns the words that were said in a sequence. It gives none if the cell is empty.
func (s *Set) Transcript(sequence int) []string {
	if !s.Transcribed() {
		return nil
	}
	first, _ := s.Sequence(sequence)
	return strings.Fields(s.Origin.Transcript.Text(s.Record(first)))
}
