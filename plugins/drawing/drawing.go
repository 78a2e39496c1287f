// Package drawing owns the figures that a stage describes, and the report draws.
package drawing

// A Figure is a picture of a stage's work. It says what to show, and the report decides how.
type Figure struct {
	Title, X, Y string
	Series      []Series
	Grid        *Grid
	Diagram     *Diagram
	// Square gives both axes the range 0 to 1, with the diagonal.
	Square bool
	// Names label the whole numbers along the x axis.
	Names []string
}

// A Style is how a series is drawn.
type Style int

// The styles.
const (
	Line Style = iota
	Faint
	Dots
	LineAndDots
)

// A Series is points or a line. Series of one group share a colour; group -1 is grey.
type Series struct {
	Name  string // for the legend; may be empty
	Group int
	Style Style
	X, Y  []float64
}

// A Grid is a heat map or, with Regions, a backdrop in the groups' colours.
type Grid struct {
	Values        [][]float64 // by row, top first
	Rows, Columns []string
	Regions       bool
	Left, Right   float64 // of regions
	Bottom, Top   float64
}

// A Diagram is states, with an arrow for each likely transition.
type Diagram struct {
	Names   []string
	Weights [][]float64
}
