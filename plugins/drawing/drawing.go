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
	// Names label the whole numbers along the x axis, and Rows those down the y axis.
	Names, Rows []string
	// Note says how to read the figure, and what it leaves out.
	Note     string
	Timeline *Timeline
	// Sheet makes the figure a table, under the sheet's own title.
	Sheet *Sheet
}

// A Style is how a series is drawn.
type Style int

// The styles.
const (
	Line Style = iota
	Faint
	Dots
	LineAndDots
	Band  // fills from Y up to Ends
	Bars  // stand on 0, from X to Ends
	Spans // lie at Y, from X to Ends
	Marks // are stars, for the points that matter most
)

// The groups that have no colour of their own.
const (
	Grey = -1
	Ink  = -2
)

// A Series is points or a line. Series of one group share a colour, a symbol and a pattern of dashes. NaN leaves a gap.
type Series struct {
	Name  string // for the legend; may be empty
	Group int
	Style Style
	X, Y  []float64
	Ends  []float64
	// Labels are written on spans, and name dots to a reader who points at one.
	Labels []string
	// Shares say how full each span is; nil if all are.
	Shares []float64
	// Groups give each point of a timeline's line a group of its own.
	Groups []int
	// Panel is the timeline's panel that holds the series.
	Panel int
}

// Add appends a point.
func (s *Series) Add(x, y float64) {
	s.X = append(s.X, x)
	s.Y = append(s.Y, y)
}

// A Grid is a heat map or, with Regions, a backdrop in the groups' colours.
type Grid struct {
	Values        [][]float64 // by row, top first
	Rows, Columns []string
	Regions       bool
	Left, Right   float64 // of a backdrop
	Bottom, Top   float64
}

// A Diagram is states, with an arrow for each likely transition.
type Diagram struct {
	Names   []string
	Weights [][]float64
}

// A Timeline is panels above each other, along one axis that can be zoomed. The reader picks one of its tracks.
type Timeline struct {
	Dates  bool // X is in milliseconds since 1970.
	Panels []Panel
	Groups []string // for the legend
	Tracks []Track
}

// A Panel is one y axis of a timeline.
type Panel struct {
	Y       string
	Rows    []string // label its whole numbers, downwards
	Chances bool     // It runs from 0 to 1.
}

// A Track is one sequence.
type Track struct {
	Name   string
	X      []float64 // of the series that have none
	Series []Series
	Shades *Grid // behind the first panel, from 0 to 1
}
