package drawing

// A Sheet is a table for people to read. Its first line is the heading, and its first Labels columns are text.
type Sheet struct {
	Title  string
	Lines  [][]string
	Labels int
}
