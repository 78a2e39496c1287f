package report

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/schema"
)

func towards(angle float64, length vg.Length) vg.Point {
	return vg.Point{X: length * vg.Length(math.Cos(angle)), Y: length * vg.Length(math.Sin(angle))}
}

func angleOf(p vg.Point) float64 { return math.Atan2(float64(p.Y), float64(p.X)) }

// arrow draws a curve through four control points, and returns its middle.
func arrow(c draw.Canvas, width vg.Length, from, a, b, to vg.Point) vg.Point {
	back := angleOf(b.Sub(to))
	var curve vg.Path
	curve.Move(from)
	curve.CubeTo(a, b, to.Add(towards(back, 3)))
	c.SetLineStyle(draw.LineStyle{Color: grey, Width: width})
	c.Stroke(curve)
	c.FillPolygon(grey, []vg.Point{to, to.Add(towards(back+0.42, 5+width)), to.Add(towards(back-0.42, 5+width))})
	return from.Add(to).Add(a.Add(b).Scale(3)).Scale(1.0 / 8)
}

// drawStates puts the states on a ring, and draws the transitions that are not rare.
func drawStates(c draw.Canvas, d *drawing.Diagram) {
	const radius, rare = 17, 0.01
	count := len(d.Names)
	outward := func(i int) float64 { return math.Pi - 2*math.Pi*float64(i)/float64(count) }
	place := func(i int) vg.Point {
		unit := towards(outward(i), 1)
		return c.Center().Add(vg.Point{X: unit.X * 95, Y: unit.Y * 78})
	}
	for i, row := range d.Weights {
		for j, p := range row {
			if p < rare && (p == 0 || count > 3) {
				continue
			}
			from, to, width := place(i), place(j), vg.Length(0.5+1.6*p)
			var middle vg.Point
			if way := angleOf(to.Sub(from)); i != j {
				side := towards(way+math.Pi/2, 11)
				from, to = from.Add(towards(way+0.35, radius)), to.Add(towards(way+math.Pi-0.35, radius))
				third := to.Sub(from).Scale(1.0 / 3)
				middle = arrow(c, width, from, from.Add(third).Add(side), to.Sub(third).Add(side), to).Add(side.Scale(0.8))
			} else {
				out := outward(i)
				middle = arrow(c, width, from.Add(towards(out+0.5, radius)), from.Add(towards(out+0.5, 2.6*radius)),
					from.Add(towards(out-0.5, 2.6*radius)), from.Add(towards(out-0.5, radius))).Add(towards(out, 11))
			}
			if p >= 0.1 || count <= 4 {
				c.FillText(style(8, ink, text.XCenter), middle, fmt.Sprintf("%.*g", 2+int(p/0.99), p))
			}
		}
	}
	for i, name := range d.Names {
		c.SetColor(tint(colourOf(i), 0.2))
		c.Fill(circle(place(i), radius))
		c.SetLineStyle(draw.LineStyle{Color: colourOf(i), Width: 1})
		c.Stroke(circle(place(i), radius))
		c.FillText(style(8, ink, text.XCenter), place(i), short(name, 8))
	}
}

const nodeWidth, nodeHeight, columnGap, rowGap = 112, 30, 28, 12

// drawGraph lays the blocks out in columns, each as late as those that need it allow, so that arrows stay short.
func drawGraph(blocks [][]*engine.Stage) template.HTML {
	const mostBlocks = 300
	blocks = blocks[:min(mostBlocks, len(blocks))]
	columns, latest := map[*schema.Block]int{}, map[*schema.Block]int{}
	for _, instances := range blocks {
		for _, need := range instances[0].Block.StagesNeeded() {
			columns[instances[0].Block] = max(columns[instances[0].Block], columns[need]+1)
		}
	}
	for _, instances := range slices.Backward(blocks) {
		b := instances[0].Block
		if column, needed := latest[b]; needed {
			columns[b] = column
		}
		for _, need := range b.StagesNeeded() {
			if column, needed := latest[need]; !needed || column >= columns[b] {
				latest[need] = columns[b] - 1
			}
		}
	}
	corners, size := placeNodes(blocks, columns)
	return svg(size.X+2, size.Y+2, func(c draw.Canvas) {
		flip := func(p vg.Point) vg.Point { return vg.Point{X: p.X + 1, Y: size.Y + 1 - p.Y} }
		for _, instances := range blocks {
			for _, need := range instances[0].Block.StagesNeeded() {
				if corner, drawn := corners[need]; drawn {
					from, to := flip(corner.Add(vg.Point{X: nodeWidth, Y: nodeHeight / 2})), flip(corners[instances[0].Block].Add(vg.Point{Y: nodeHeight / 2}))
					pull := vg.Point{X: min(3*columnGap, (to.X-from.X)*0.6)}
					arrow(c, 0.7, from, from.Add(pull), to.Sub(pull), to)
				}
			}
		}
		for _, instances := range blocks {
			drawNode(c, flip(corners[instances[0].Block]), instances)
		}
	})
}

// placeNodes takes the first row that neither a node nor a passing arrow has.
func placeNodes(blocks [][]*engine.Stage, columns map[*schema.Block]int) (corners map[*schema.Block]vg.Point, size vg.Point) {
	reach, taken := map[*schema.Block]int{}, map[[2]int]bool{}
	for _, instances := range blocks {
		for _, need := range instances[0].Block.StagesNeeded() {
			reach[need] = max(reach[need], columns[instances[0].Block]-1)
		}
	}
	corners = map[*schema.Block]vg.Point{}
	for _, instances := range blocks {
		b, row := instances[0].Block, 0
		for column := columns[b]; column <= max(columns[b], reach[b]); column++ {
			if taken[[2]int{column, row}] {
				row, column = row+1, columns[b]-1
			}
		}
		for column := columns[b]; column <= max(columns[b], reach[b]); column++ {
			taken[[2]int{column, row}] = true
		}
		corners[b] = vg.Point{X: vg.Length(columns[b] * (nodeWidth + columnGap)), Y: vg.Length(row * (nodeHeight + rowGap))}
		size = vg.Point{X: max(size.X, corners[b].X+nodeWidth), Y: max(size.Y, corners[b].Y+nodeHeight)}
	}
	return corners, size
}

func drawNode(c draw.Canvas, corner vg.Point, instances []*engine.Stage) {
	counts, seconds := map[string]int{}, 0.0
	for _, stage := range instances {
		counts[stage.Status]++
		seconds += stage.Seconds
	}
	colour, note := color.NRGBA{}, ""
	for i, status := range []string{engine.Skipped, engine.Cached, engine.Ran, engine.Failed} {
		if counts[status] > 0 && len(instances) > 1 {
			note += fmt.Sprint(counts[status], " ")
		}
		if counts[status] > 0 {
			colour, note = []color.NRGBA{grey, palette[2], palette[0], {0xc8, 0x37, 0x2d, 0xff}}[i], note+status+", "
		}
	}
	box := vg.Rectangle{Min: corner.Sub(vg.Point{Y: nodeHeight}), Max: corner.Add(vg.Point{X: nodeWidth})}.Path()
	c.SetColor(tint(colour, 0.1))
	c.Fill(box)
	c.SetLineStyle(draw.LineStyle{Color: colour, Width: 0.8})
	c.Stroke(box)
	c.FillText(style(8.5, ink, text.XCenter), corner.Add(vg.Point{X: nodeWidth / 2, Y: -10}), short(instances[0].Block.Address, 26))
	c.FillText(style(7, color.NRGBA{0x5f, 0x6b, 0x76, 0xff}, text.XCenter), corner.Add(vg.Point{X: nodeWidth / 2, Y: -21}), fmt.Sprintf("%s%.2f s", note, seconds))
}
