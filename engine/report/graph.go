package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/schema"
)

// A graph is the blocks and what each needs, in pixels. A narrow page lists its nodes instead.
type graph struct {
	Width, Height int
	Nodes         []node
	Arrows        []string // as SVG paths
}

type node struct {
	Address, Status, Note, Needs string
	X, Y, Width                  int
}

const nodeHeight, columnGap, rowGap, letterWidth = 40, 34, 14, 7

func graphOf(blocks [][]*engine.Stage) (g graph) {
	columns := columnsOf(blocks)
	rows := rowsOf(blocks, columns)
	widths := make([]int, len(blocks))
	for _, instances := range blocks {
		n, column := nodeOf(instances), columns[instances[0].Block]
		widths[column] = max(widths[column], 16+letterWidth*max(len(n.Address), len(n.Note)*5/6))
		g.Nodes = append(g.Nodes, n)
	}
	placed := map[*schema.Block]*node{}
	for i, instances := range blocks {
		n, b := &g.Nodes[i], instances[0].Block
		n.X, n.Y, n.Width = 1, 1+rows[b]*(nodeHeight+rowGap), widths[columns[b]]
		for _, width := range widths[:columns[b]] {
			n.X += width + columnGap
		}
		g.Width, g.Height = max(g.Width, n.X+n.Width+1), max(g.Height, n.Y+nodeHeight+1)
		placed[b] = n
		for _, need := range b.StagesNeeded() {
			if from := placed[need]; from != nil {
				g.Arrows = append(g.Arrows, arrow(from, n))
			}
		}
	}
	return g
}

// arrow keeps to its own row, which is free, until the last gap.
func arrow(from, to *node) string {
	y0, y1, turn := from.Y+nodeHeight/2, to.Y+nodeHeight/2, to.X-columnGap
	return fmt.Sprintf("M%d %dH%dC%d %d %d %d %d %dm-5 -4l5 4l-5 4", from.X+from.Width, y0, turn, turn+18, y0, turn+8, y1, to.X-1, y1)
}

// columnsOf puts each block as late as those that need it allow, so that arrows stay short.
func columnsOf(blocks [][]*engine.Stage) map[*schema.Block]int {
	columns, latest := map[*schema.Block]int{}, map[*schema.Block]int{}
	for _, instances := range blocks {
		for _, need := range instances[0].Block.StagesNeeded() {
			columns[instances[0].Block] = min(len(blocks)-1, max(columns[instances[0].Block], columns[need]+1))
		}
	}
	for _, instances := range slices.Backward(blocks) {
		b := instances[0].Block
		if column, needed := latest[b]; needed {
			columns[b] = max(0, column)
		}
		for _, need := range b.StagesNeeded() {
			if column, needed := latest[need]; !needed || column >= columns[b] {
				latest[need] = columns[b] - 1
			}
		}
	}
	return columns
}

// rowsOf takes the first row that neither a node nor a passing arrow has.
func rowsOf(blocks [][]*engine.Stage, columns map[*schema.Block]int) map[*schema.Block]int {
	reach, rows, taken := map[*schema.Block]int{}, map[*schema.Block]int{}, map[[2]int]bool{}
	for _, instances := range blocks {
		for _, need := range instances[0].Block.StagesNeeded() {
			reach[need] = max(reach[need], columns[instances[0].Block]-1)
		}
	}
	for _, instances := range blocks {
		b := instances[0].Block
		last := max(columns[b], reach[b])
		for column := columns[b]; column <= last; column++ {
			if taken[[2]int{column, rows[b]}] {
				rows[b]++
				column = columns[b] - 1
			}
		}
		for column := columns[b]; column <= last; column++ {
			taken[[2]int{column, rows[b]}] = true
		}
	}
	return rows
}

func nodeOf(instances []*engine.Stage) node {
	n := node{Address: instances[0].Block.Address}
	counts, seconds := map[string]int{}, 0.0
	for _, stage := range instances {
		counts[stage.Status]++
		seconds += stage.Seconds
	}
	for _, status := range []string{engine.Skipped, engine.Cached, engine.Ran, engine.Failed} {
		if counts[status] == 0 {
			continue
		}
		if len(instances) > 1 {
			n.Note += fmt.Sprint(counts[status], " ")
		}
		n.Note += status + ", "
		n.Status = status
	}
	n.Note += fmt.Sprintf("%.2f s", seconds)
	var needs []string
	for _, need := range instances[0].Block.StagesNeeded() {
		needs = append(needs, need.Address)
	}
	n.Needs = strings.Join(needs, ", ")
	return n
}
