package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// The sizes in a graph, in pixels.
const (
	nodeWidth, nodeHeight = 164, 88
	gapAcross, gapDown    = 12, 36
	pitch                 = nodeWidth + gapAcross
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

// Around returns the tasks of a task's plan, and those of other plans that it waits for.
func Around(records Records, t task.Task) ([]task.Task, error) {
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
	return v.Tasks, nil
}

// Draw lays out some tasks, at most so many side by side.
func Draw(tasks []task.Task, across int) *Graph {
	after := links(tasks)
	rows, widest := inRows(after, across), 0
	rowOf := make([]int, len(tasks))
	for y, row := range rows {
		widest = max(widest, len(row))
		for _, i := range row {
			rowOf[i] = y
		}
	}
	// A row that an edge passes keeps to the columns of the widest, so that the gaps between them are free.
	passed := make([]bool, len(rows))
	for i := range tasks {
		for _, awaited := range after[i] {
			for y := rowOf[awaited] + 1; y < rowOf[i]; y++ {
				passed[y] = true
			}
		}
	}
	graph, placed := &Graph{Width: widest*pitch + gapAcross}, make([]Node, len(tasks))
	for y, row := range rows {
		indent := (widest - len(row)) * pitch / 2
		if passed[y] {
			indent -= indent % pitch
		}
		for x, i := range row {
			placed[i] = Node{&tasks[i], gapAcross + indent + x*pitch, y * (nodeHeight + gapDown), nodeWidth, nodeHeight}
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

// inRows puts each task in a row below those that it waits for.
func inRows(after [][]int, across int) (rows [][]int) {
	order, _ := Order(after) // An import could hold a circle, which is drawn all the same.
	depths, levels := make([]int, len(after)), make([][]int, len(after)+1)
	for _, i := range order {
		for _, awaited := range after[i] {
			depths[i] = max(depths[i], depths[awaited]+1)
		}
		levels[depths[i]] = append(levels[depths[i]], i)
	}
	// A level follows the order of the one above it, so that few edges cross.
	places := make([]float64, len(after))
	above := func(i int) (sum float64) {
		for _, awaited := range after[i] {
			sum += places[awaited]
		}
		return sum / float64(max(len(after[i]), 1))
	}
	for _, level := range levels {
		slices.SortFunc(level, func(a, b int) int { return cmp.Or(cmp.Compare(above(a), above(b)), cmp.Compare(a, b)) })
		for n, i := range level {
			places[i] = float64(n) - float64(len(level))/2
		}
		rows = slices.AppendSeq(rows, slices.Chunk(level, across))
	}
	return rows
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
		bend((to.X+nodeWidth/2)/pitch*pitch + gapAcross/2)
		y = to.Y - gapDown
		path += fmt.Sprint("V", y)
	}
	bend(endX)
	return path
}
