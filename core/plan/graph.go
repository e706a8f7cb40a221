package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// The sizes in a graph, in pixels.
const (
	nodeWidth, nodeHeight = 164, 72
	gapAcross, gapDown    = 12, 36
)

// Graph is some tasks, laid out with each below those that it waits for.
type Graph struct {
	Nodes []Node
	// Edges are SVG paths.
	Edges         []string
	Width, Height int
}

// Node is a task's box in a Graph.
type Node struct {
	*task.Task
	X, Y, Width, Height int
}

// Draw lays out a task's plan, with the tasks of other plans that it waits for. It returns nil for a task that stands alone.
func Draw(records Records, t task.Task) (*Graph, error) {
	v, err := Of(records, t)
	if err != nil {
		return nil, err
	}
	for _, id := range t.After {
		if !slices.ContainsFunc(v.Tasks, func(shown task.Task) bool { return shown.ID == id }) {
			if awaited, err := records.Task(id); err == nil { // One that is gone has no box.
				v.Tasks = append(v.Tasks, awaited)
			}
		}
	}
	if len(v.Tasks) == 1 {
		return nil, nil
	}
	return layOut(v.Tasks), nil
}

func layOut(tasks []task.Task) *Graph {
	after := links(tasks)
	order, _ := Order(after) // An import could hold a circle, which is drawn all the same.
	depths, rows, widest := make([]int, len(tasks)), make([][]int, len(tasks)+1), 0
	for _, i := range order {
		for _, awaited := range after[i] {
			depths[i] = max(depths[i], depths[awaited]+1)
		}
		rows[depths[i]] = append(rows[depths[i]], i)
		widest = max(widest, len(rows[depths[i]]))
	}
	graph, placed := &Graph{Width: widest*(nodeWidth+gapAcross) - gapAcross}, make([]Node, len(tasks))
	// A row follows the order of the one above it, so that few edges cross.
	above := func(i int) (x int) {
		for _, awaited := range after[i] {
			x += placed[awaited].X
		}
		return x / max(len(after[i]), 1)
	}
	for y, row := range rows {
		slices.SortFunc(row, func(a, b int) int { return cmp.Or(cmp.Compare(above(a), above(b)), cmp.Compare(a, b)) })
		for x, i := range row {
			placed[i] = Node{&tasks[i], (2*x + widest - len(row)) * (nodeWidth + gapAcross) / 2, y * (nodeHeight + gapDown), nodeWidth, nodeHeight}
			graph.Nodes, graph.Height = append(graph.Nodes, placed[i]), placed[i].Y+nodeHeight
		}
	}
	for i := range tasks {
		for _, awaited := range after[i] {
			graph.Edges = append(graph.Edges, edge(placed[awaited], placed[i]))
		}
	}
	return graph
}

// edge runs down the gap beside any rows that it skips, where a straight line would hide behind their tasks.
func edge(from, to Node) string {
	x, y, endX := from.X+nodeWidth/2, from.Y+nodeHeight, to.X+nodeWidth/2
	path := fmt.Sprintf("M%d %d", x, y)
	bend := func(toX int) {
		path += fmt.Sprintf("C%d %d %d %d %d %dv8", x, y+gapDown/2, toX, y+gapDown/4, toX, y+gapDown-8)
		x, y = toX, y+gapDown
	}
	if to.Y > y+gapDown {
		bend(to.X - gapAcross/2)
		y = to.Y - gapDown
		path += fmt.Sprint("V", y)
	}
	bend(endX)
	return path
}
