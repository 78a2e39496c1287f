package report

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins/drawing"
)

// A picture is a table, or a figure as the JSON that web/globals.d.ts describes.
type picture struct {
	Title, Note string
	Table       *table
	JSON        template.JS
	Wide        bool
}

type table struct {
	Title   string
	Heading []cell
	Lines   []line
	Wide    bool
}

type line struct {
	Cells   []cell
	Starred bool
}

type cell struct {
	Text    string
	IsLabel bool
}

func newTable(sheet drawing.Sheet) *table {
	const fewLetters = 44
	t := &table{Title: sheet.Title}
	for i, texts := range sheet.Lines {
		var l line
		t.Wide = t.Wide || len(strings.Join(texts, "   ")) > fewLetters
		for j, text := range texts {
			l.Cells = append(l.Cells, cell{text, j < sheet.Labels})
			l.Starred = l.Starred || strings.HasPrefix(text, "★ ")
		}
		if i > 0 {
			t.Lines = append(t.Lines, l)
		} else if strings.Join(texts, "") != "" {
			t.Heading = l.Cells
		}
	}
	return t
}

// size is about the bytes that the picture takes in the page.
func (p *picture) size() int {
	const tags = 20
	size := len(p.JSON)
	if p.Table != nil {
		for _, l := range p.Table.Lines {
			for _, c := range l.Cells {
				size += tags + len(template.HTMLEscapeString(c.Text))
			}
		}
	}
	return size
}

type object = map[string]any

func newPicture(f drawing.Figure) *picture {
	const fewColumns = 10
	if f.Sheet != nil {
		t := newTable(*f.Sheet)
		return &picture{Title: t.Title, Note: f.Note, Table: t, Wide: t.Wide}
	}
	p := &picture{Title: f.Title, Note: f.Note}
	view := object{"x": f.X, "y": f.Y, "square": f.Square, "names": f.Names, "rows": f.Rows, "series": seriesViews(f.Series)}
	switch {
	case f.Timeline != nil:
		view["timeline"], p.Wide = timelineView(f.Timeline), true
	case f.Diagram != nil:
		view["diagram"] = object{"names": f.Diagram.Names, "cells": cellViews(f.Diagram.Weights)}
	case f.Grid != nil && f.Grid.Regions:
		view["backdrop"] = backdropView(f.Grid)
	case f.Grid != nil:
		view["grid"] = object{"rows": f.Grid.Rows, "columns": f.Grid.Columns, "cells": cellViews(f.Grid.Values)}
		p.Wide = len(f.Grid.Columns) > fewColumns
	}
	encoded, err := json.Marshal(view) // It escapes <, so no text can end the element.
	if err != nil {
		p.Note = "This figure cannot be drawn: " + err.Error()
	}
	p.JSON = template.JS(encoded)
	return p
}

func seriesViews(all []drawing.Series) []object {
	styles := []string{"line", "faint", "dots", "linedots", "band", "bars", "spans", "marks"}
	views := []object{}
	for _, s := range all {
		if len(s.Y) == 0 {
			continue
		}
		view := object{"name": s.Name, "group": s.Group, "style": styles[s.Style], "panel": s.Panel, "labels": s.Labels, "groups": s.Groups}
		for name, values := range map[string][]float64{"x": s.X, "y": s.Y, "ends": s.Ends, "shares": s.Shares} {
			if values != nil {
				view[name] = numbers(values)
			}
		}
		views = append(views, view)
	}
	return views
}

func timelineView(t *drawing.Timeline) object {
	var panels, tracks []object
	for _, panel := range t.Panels {
		panels = append(panels, object{"y": panel.Y, "rows": panel.Rows, "chances": panel.Chances})
	}
	for _, track := range t.Tracks {
		view := object{"name": track.Name, "x": numbers(track.X), "series": seriesViews(track.Series)}
		if track.Shades != nil {
			view["backdrop"] = backdropView(track.Shades)
		}
		tracks = append(tracks, view)
	}
	return object{"dates": t.Dates, "panels": panels, "groups": t.Groups, "tracks": tracks}
}

// cellViews lists the cells that are not 0.
func cellViews(values [][]float64) []object {
	cells := []object{}
	for i, row := range values {
		for j, v := range row {
			if v != 0 && isFinite(v) {
				text := drawing.Digits(v, 3)
				value, _ := strconv.ParseFloat(text, 64)
				cells = append(cells, object{"row": i, "column": j, "value": value, "text": text})
			}
		}
	}
	return cells
}

// colours are those of web/marks.js.
var colours = []uint32{0x2a7fc1, 0xd55e00, 0x009e73, 0xcc79a7, 0xd69400, 0x56b4e9, 0x8f6fd0, 0xa5714f, 0x999933, 0xd2446f, 0x44aa99, 0x7c8aa8}

// backdropView makes a PNG: of pale regions, or of greys.
func backdropView(g *drawing.Grid) object {
	const greys = 16
	var palette color.Palette
	index := func(v float64) int { return int(max(0, min(greys-1, v*greys))) }
	for i := range greys {
		palette = append(palette, color.Gray{Y: uint8(255 - 17*i)})
	}
	if g.Regions {
		palette = color.Palette{color.Transparent}
		for _, c := range colours {
			palette = append(palette, color.NRGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 48})
		}
		palette = append(palette, color.NRGBA{0x8a, 0x94, 0x9e, 0xc0})
		index = func(v float64) int { return max(0, 1+int(v)%len(colours)) }
	}
	raster := image.NewPaletted(image.Rect(0, 0, len(g.Values[0]), len(g.Values)), palette)
	for y, row := range g.Values {
		for x, v := range row {
			shade := index(v)
			if g.Regions && (row[max(0, x-1)] != v || g.Values[max(0, y-1)][x] != v) { // A border shows without colour.
				shade = len(palette) - 1
			}
			raster.SetColorIndex(x, y, uint8(shade))
		}
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, raster) // A buffer does not fail.
	return object{
		"image": "data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes()),
		"x":     []float64{g.Left, g.Right}, "y": []float64{g.Bottom, g.Top},
	}
}

// numbers are coordinates. Each keeps the digits that tell it apart within their range, and one that is not finite is null.
type numbers []float64

func (n numbers) MarshalJSON() ([]byte, error) {
	finite := slices.DeleteFunc(slices.Clone(n), func(v float64) bool { return !isFinite(v) })
	step := 0.0
	if len(finite) > 0 {
		step = (slices.Max(finite) - slices.Min(finite)) / 1e4
	}
	if slices.IsSorted(finite) { // It may be an axis, which can be zoomed.
		step /= float64(len(finite))
	}
	text := []byte{'['}
	for i, v := range n {
		if i > 0 {
			text = append(text, ',')
		}
		switch {
		case !isFinite(v):
			text = append(text, "null"...)
		case v == math.Trunc(v) && math.Abs(v) < 1e15:
			text = strconv.AppendInt(text, int64(v), 10)
		case !(step > 0):
			text = strconv.AppendFloat(text, v, 'g', -1, 64)
		case math.Abs(v) < step/10:
			text = append(text, '0')
		default:
			digits := 1 + math.Floor(math.Log10(math.Abs(v))) - math.Floor(math.Log10(step))
			text = strconv.AppendFloat(text, v, 'g', int(max(1, min(17, digits))), 64)
		}
	}
	return append(text, ']'), nil
}
