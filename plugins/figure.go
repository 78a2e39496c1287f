package plugins

import (
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// What a block needs to draw itself in the report. Package drawing has more.
type (
	// An Artist draws a finished stage.
	Artist = contract.Artist
	// A Product is what a stage makes beside its results: a data set, a table or a model.
	Product = trees.Product
	// A Figure is a picture of a stage's work.
	Figure = drawing.Figure
	// A Series is points or a line.
	Series = drawing.Series
	// A Style is how a series is drawn.
	Style = drawing.Style
	// A Grid is a heat map.
	Grid = drawing.Grid
	// A Diagram is states and their transitions.
	Diagram = drawing.Diagram
)

// The styles of a series.
const (
	Line        = drawing.Line
	Faint       = drawing.Faint
	Dots        = drawing.Dots
	LineAndDots = drawing.LineAndDots
)
