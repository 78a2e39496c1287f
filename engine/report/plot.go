package report

import (
	"html/template"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

const figureWidth, figureHeight = 330, 255

var (
	ink   = color.NRGBA{0x1f, 0x29, 0x33, 0xff}
	grey  = color.NRGBA{0x8a, 0x94, 0x9e, 0xff}
	white = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	// The first are Okabe and Ito's, which colour-blind readers can tell apart.
	palette = []color.NRGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
		{0x5d, 0x3a, 0x9b, 0xff}, {0x8c, 0x56, 0x3b, 0xff}, {0x99, 0x99, 0x33, 0xff}, {0x22, 0x22, 0x22, 0xff}, {0xaa, 0x22, 0x55, 0xff}, {0x44, 0xaa, 0x99, 0xff},
	}
)

func colourOf(group int) color.NRGBA {
	if group < 0 {
		return grey
	}
	return palette[group%len(palette)]
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	return color.NRGBA{c.R, c.G, c.B, uint8(255 * opacity)}
}

// tint mixes a share of a colour into white.
func tint(c color.NRGBA, share float64) color.NRGBA {
	mix := func(v uint8) uint8 { return uint8(255 - share*float64(255-v)) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 0xff}
}

func style(size vg.Length, c color.Color, x text.XAlignment) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, XAlign: x, YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
}

// short cuts a label to what a figure has room for.
func short(label string, most int) string {
	if runes := []rune(strings.Join(strings.Fields(label), " ")); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return strings.Join(strings.Fields(label), " ")
}

// svg draws on a canvas. The library escapes all text.
func svg(width, height vg.Length, paint func(draw.Canvas)) template.HTML {
	canvas := vgsvg.New(width, height)
	paint(draw.New(canvas))
	var out strings.Builder
	_, _ = canvas.WriteTo(&out) // A builder does not fail.
	_, picture, _ := strings.Cut(out.String(), "<svg")
	return template.HTML("<svg" + strings.NewReplacer(
		"font-family:Liberation Sans", "font-family:Liberation Sans,Helvetica,Arial,sans-serif",
		"<image ", `<image preserveAspectRatio="none" `, // A grid fills its axes.
	).Replace(picture))
}

func render(f drawing.Figure) template.HTML {
	if f.Diagram != nil {
		return svg(figureWidth, figureHeight, func(c draw.Canvas) { drawStates(c, f.Diagram) })
	}
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text, p.BackgroundColor = short(f.X, 50), short(f.Y, 40), nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = style(9, ink, 0).Font, style(8, ink, 0).Font
		axis.Label.TextStyle.Color, axis.Tick.Label.Color, axis.Color, axis.Tick.Color = ink, ink, grey, grey
		axis.Tick.Length, axis.Padding, axis.Label.Padding, axis.Tick.Marker = 3, 4, 3, plot.TickerFunc(roundTicks)
	}
	switch {
	case f.Grid != nil && f.Grid.Regions:
		p.Add(plotter.NewImage(raster(f.Grid, func(v float64) color.NRGBA { return tint(colourOf(int(v)), 0.17) }), f.Grid.Left, f.Grid.Bottom, f.Grid.Right, f.Grid.Top))
	case f.Grid != nil:
		addHeatMap(p, f.Grid)
	case f.Square:
		addSeries(p, drawing.Series{Group: -1, Style: drawing.Faint, X: []float64{0, 1}, Y: []float64{0, 1}}, false)
	case f.Names != nil:
		nameTicks(&p.X, f.Names, false, true)
	}
	var legend []drawing.Series
	points := 0
	for _, s := range f.Series {
		points += len(s.X)
	}
	for _, s := range f.Series {
		addSeries(p, s, points <= 120)
		if s.Name != "" {
			legend = append(legend, s)
		}
	}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		if margin := (axis.Max - axis.Min) / 30; f.Grid == nil && margin > 0 {
			axis.Min, axis.Max, axis.Padding = axis.Min-margin, axis.Max+margin, 0
		}
	}
	return svg(figureWidth, figureHeight, func(c draw.Canvas) { p.Draw(draw.Crop(c, 2, -8, 2, -4-drawLegend(c, legend))) })
}

// roundTicks puts about five ticks at multiples of 1, 2 or 5 times a power of ten.
func roundTicks(least, most float64) (ticks []plot.Tick) {
	power := math.Floor(math.Log10((most - least) / 4))
	step := math.Pow(10, power)
	for _, factor := range []float64{2, 2.5, 2} {
		if (most-least)/step > 6.5 {
			step *= factor
		}
	}
	for i := math.Ceil(least/step - 1e-9); i*step <= most+1e-9*step && len(ticks) < 10; i++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(i*step+0, 'g', 12, 64), 64)
		label := trees.FormatNumber(rounded + 0)
		if math.Abs(step) >= 1e6 {
			label = strconv.FormatFloat(rounded, 'g', -1, 64)
		}
		ticks = append(ticks, plot.Tick{Value: i * step, Label: label})
	}
	return ticks
}

func addSeries(p *plot.Plot, s drawing.Series, few bool) {
	var points plotter.XYs
	for i, x := range s.X {
		if !math.IsNaN(x+s.Y[i]) && !math.IsInf(x+s.Y[i], 0) {
			points = append(points, plotter.XY{X: x, Y: s.Y[i]})
		}
	}
	c := colourOf(s.Group)
	switch s.Style {
	case drawing.Faint:
		p.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: faded(c, 0.4), Width: 0.6}})
	case drawing.Line, drawing.LineAndDots:
		p.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: 1.2}})
	case drawing.Dots:
	}
	if s.Style == drawing.Dots || s.Style == drawing.LineAndDots {
		p.Add(dots{points, c, few})
	}
}

// dots are drawn as one path, which takes a fraction of the room of an element each.
type dots struct {
	plotter.XYs
	colour color.NRGBA
	few    bool // in the whole figure
}

func (d dots) DataRange() (left, right, bottom, top float64) { return plotter.XYRange(d.XYs) }

func (d dots) Plot(c draw.Canvas, p *plot.Plot) {
	radius, opacity := vg.Length(1.4), 0.65
	if d.few {
		radius, opacity = 2.2, 0.9
	}
	x, y := p.Transforms(&c)
	var path vg.Path
	for _, point := range d.XYs {
		path = append(path, circle(vg.Point{X: x(point.X), Y: y(point.Y)}, radius)...)
	}
	c.SetColor(faded(d.colour, opacity))
	c.Fill(path)
}

func circle(centre vg.Point, radius vg.Length) (path vg.Path) {
	path.Move(vg.Point{X: centre.X + radius, Y: centre.Y})
	path.Arc(centre, radius, 0, 2*math.Pi)
	return path
}

// drawLegend runs along the top, and returns the height that it takes. Past the palette, colours would mislead.
func drawLegend(c draw.Canvas, series []drawing.Series) vg.Length {
	const rowHeight = 11
	if len(series) < 2 || len(series) > len(palette)+1 {
		return 0
	}
	label, at := style(8, ink, text.XLeft), vg.Point{X: c.Min.X + 8, Y: c.Max.Y - rowHeight/2}
	for _, s := range series {
		name := short(s.Name, 20)
		if at.X+label.Width(name)+8 > c.Max.X {
			at = vg.Point{X: c.Min.X + 8, Y: at.Y - rowHeight}
		}
		c.SetColor(colourOf(s.Group))
		c.Fill(circle(at, 2.6))
		c.FillText(label, vg.Point{X: at.X + 6, Y: at.Y}, name)
		at.X += label.Width(name) + 19
	}
	return c.Max.Y - at.Y + rowHeight/2
}

func raster(g *drawing.Grid, colour func(float64) color.NRGBA) image.Image {
	picture := image.NewNRGBA(image.Rect(0, 0, len(g.Values[0]), len(g.Values)))
	for y, row := range g.Values {
		for x, v := range row {
			picture.SetNRGBA(x, y, colour(v))
		}
	}
	return picture
}

// nameTicks labels whole numbers, thinned to what fits.
func nameTicks(axis *plot.Axis, names []string, reversed, horizontal bool) {
	const most = 30
	var ticks plot.ConstantTicks
	letters := 0
	for i := 0; i < len(names); i += 1 + (len(names)-1)/most {
		at := i
		if reversed {
			at = len(names) - 1 - i
		}
		ticks = append(ticks, plot.Tick{Value: float64(at), Label: short(names[i], 14)})
		letters = max(letters, len([]rune(ticks[len(ticks)-1].Label)))
	}
	axis.Tick.Marker = ticks
	if len(ticks) > 15 {
		axis.Tick.Label.Font.Size = 6
	}
	if horizontal && (letters+1)*len(ticks) > 64 {
		axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = math.Pi/2, text.XRight, text.YCenter
	}
}

// addHeatMap shades each cell by the square root of its share of the largest, so that small values still show.
func addHeatMap(p *plot.Plot, g *drawing.Grid) {
	const mostLabelled = 12
	largest := max(1e-300, slices.Max(slices.Concat(g.Values...)))
	shade := func(v float64) float64 { return 0.04 + 0.96*math.Sqrt(v/largest) }
	p.Add(plotter.NewImage(raster(g, func(v float64) color.NRGBA { return tint(color.NRGBA{0x08, 0x4c, 0x8d, 0xff}, shade(v)) }),
		-0.5, -0.5, float64(len(g.Columns))-0.5, float64(len(g.Rows))-0.5))
	nameTicks(&p.X, g.Columns, false, true)
	nameTicks(&p.Y, g.Rows, true, false)
	p.X.Width, p.Y.Width, p.X.Tick.Length, p.Y.Tick.Length, p.X.Padding, p.Y.Padding = 0, 0, 0, 0, 2, 2
	if max(len(g.Rows), len(g.Columns)) > mostLabelled {
		return
	}
	labels := &plotter.Labels{}
	for i, row := range g.Values {
		for j, v := range row {
			label, colour := strconv.FormatFloat(v, 'f', 0, 64), ink
			if largest <= 1 && v != math.Trunc(v) {
				label = strconv.FormatFloat(v, 'f', 2, 64)
			}
			if shade(v) > 0.6 {
				colour = white
			}
			if v >= 0.005 {
				labels.XYs, labels.Labels = append(labels.XYs, plotter.XY{X: float64(j), Y: float64(len(g.Rows) - 1 - i)}), append(labels.Labels, label)
				labels.TextStyle = append(labels.TextStyle, style(8, colour, text.XCenter))
			}
		}
	}
	p.Add(labels)
}
