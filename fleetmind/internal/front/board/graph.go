package board

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// How many tasks a graph has side by side.
const (
	narrowGraph = 2 // on a phone, or beside a task
	wideGraph   = 7 // across a desk's screen
)

// The sizes in a graph, in pixels.
const (
	nodeWidth   = 164
	nodeHeight  = 88
	gapAcross   = 12
	gapDown     = 36
	columnPitch = nodeWidth + gapAcross
	rowPitch    = nodeHeight + gapDown
	// arrowStem is the straight end of an edge, which carries its arrowhead.
	arrowStem = 8
)

// graph is some tasks, laid out with each below those that it waits for.
type graph struct {
	// Rows are the tasks that can run at the same time, from the first to the last.
	Rows [][]node
	// Fits reports whether every row has room for its tasks side by side. If not, the graph is shown as a box for
	// each row, since a row that went on in the next would look as if it ran in two turns.
	Fits  bool
	Count int
	// Edges are SVG paths.
	Edges         []string
	Width, Height int
}

// node is a task's box in a graph.
type node struct {
	*task.Task
	Page                *page
	X, Y, Width, Height int
}

// drawGraph lays out some tasks, for a space that has room for across of them side by side.
func drawGraph(p *page, tasks []task.Task, across int) *graph {
	after := plan.Links(tasks)
	rows := inRows(after)
	crossed := crossedRows(rows, after)
	widest := 0
	for _, row := range rows {
		widest = max(widest, len(row))
	}

	g := &graph{Rows: make([][]node, len(rows)), Fits: widest <= across, Count: len(tasks)}
	g.Width = widest*columnPitch + gapAcross
	nodeOf := make([]node, len(tasks))
	for y, row := range rows {
		indent := (widest - len(row)) * columnPitch / 2
		if crossed[y] { // The row keeps to the columns of the widest, so that the gaps between them are free.
			indent -= indent % columnPitch
		}
		for x, i := range row {
			left := gapAcross + indent + x*columnPitch
			nodeOf[i] = node{Task: &tasks[i], Page: p, X: left, Y: y * rowPitch, Width: nodeWidth, Height: nodeHeight}
			g.Rows[y] = append(g.Rows[y], nodeOf[i])
		}
		g.Height = y*rowPitch + nodeHeight
	}
	for i := range tasks {
		for _, awaited := range after[i] {
			g.Edges = append(g.Edges, edge(nodeOf[awaited], nodeOf[i]))
		}
	}
	return g
}

// inRows puts each task in a row below those that it waits for.
func inRows(after [][]int) (rows [][]int) {
	// A level follows the order of the one above it, so that few edges cross.
	offsets := make([]float64, len(after)) // from the middle of a task's level
	meanOffsetAbove := func(i int) float64 {
		sum := 0.0
		for _, awaited := range after[i] {
			sum += offsets[awaited]
		}
		return sum / float64(max(len(after[i]), 1))
	}
	for _, level := range byDepth(after) {
		slices.SortFunc(level, func(a, b int) int {
			return cmp.Or(cmp.Compare(meanOffsetAbove(a), meanOffsetAbove(b)), cmp.Compare(a, b))
		})
		for n, i := range level {
			offsets[i] = float64(n) - float64(len(level))/2
		}
		rows = append(rows, level)
	}
	return rows
}

// byDepth groups tasks by the length of the longest chain that they wait for. Each group keeps their order.
func byDepth(after [][]int) [][]int {
	order, _ := plan.Order(after) // An import could hold a circle, which is drawn all the same.
	depths := make([]int, len(after))
	levels := make([][]int, len(after)+1)
	for _, i := range order {
		for _, awaited := range after[i] {
			depths[i] = max(depths[i], depths[awaited]+1)
		}
		levels[depths[i]] = append(levels[depths[i]], i)
	}
	for _, level := range levels {
		slices.Sort(level)
	}
	return slices.DeleteFunc(levels, func(level []int) bool { return len(level) == 0 })
}

// Awaits names the first few of the tasks that this one comes after.
func (n node) Awaits() string { return text.Some(n.After, len(n.After), 3) }

// crossedRows says of each row whether an edge passes it on the way to a lower one.
func crossedRows(rows, after [][]int) []bool {
	rowOf := make([]int, len(after))
	for y, row := range rows {
		for _, i := range row {
			rowOf[i] = y
		}
	}
	crossed := make([]bool, len(rows))
	for i := range after {
		for _, awaited := range after[i] {
			for y := rowOf[awaited] + 1; y < rowOf[i]; y++ {
				crossed[y] = true
			}
		}
	}
	return crossed
}

// edge runs down the gap beside any rows that it skips, where a straight line would hide behind their tasks.
func edge(from, to node) string {
	startX := from.X + nodeWidth/2
	startY := from.Y + nodeHeight
	endX := to.X + nodeWidth/2
	start := fmt.Sprintf("M%d %d", startX, startY)
	if to.Y <= startY+gapDown {
		return start + bend(startX, startY, endX)
	}
	gapX := endX/columnPitch*columnPitch + gapAcross/2
	lastY := to.Y - gapDown
	return start + bend(startX, startY, gapX) + fmt.Sprint("V", lastY) + bend(gapX, lastY, endX)
}

// bend curves from one column to another, across the gap between two rows.
func bend(x, y, toX int) string {
	return fmt.Sprintf("C%d %d %d %d %d %dv%d", x, y+gapDown/2, toX, y+gapDown/4, toX, y+gapDown-arrowStem, arrowStem)
}
