package board

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// maxPlan is how many tasks a plan's graph shows.
const maxPlan = 60

// The sizes in the graph, in pixels.
const (
	nodeWidth, nodeHeight = 164, 72
	gapAcross, gapDown    = 12, 36
)

// plan is the tasks that are linked to one by waiting, laid out with each below those that it waits for.
type plan struct {
	Nodes []node
	// Edges are SVG paths.
	Edges         []string
	Width, Height int
	// Cut is set if the plan has more tasks than these.
	Cut bool
}

type node struct {
	card
	X, Y, Width, Height int
}

// plan returns nil for a task that stands alone.
func (p *page) plan(ctx context.Context, start card) (*plan, error) {
	found, queue, cut := map[string]card{start.ID: start}, []card{start}, false
	for ; len(queue) > 0 && !cut; queue = queue[1:] {
		next, err := p.neighbours(ctx, queue[0])
		if err != nil {
			return nil, err
		}
		for _, c := range next {
			if _, seen := found[c.ID]; !seen && len(found) == maxPlan {
				cut = true
			} else if !seen {
				found[c.ID], queue = c, append(queue, c)
			}
		}
	}
	if len(found) == 1 {
		return nil, nil
	}
	graph := layOut(found)
	graph.Cut = cut
	return graph, nil
}

// neighbours returns the tasks that one waits for, and those that wait for it.
func (p *page) neighbours(ctx context.Context, c card) (next []card, err error) {
	for _, id := range c.After {
		if t, err := p.board.catalog.Task(ctx, id); err == nil {
			next = append(next, p.card(t))
		} else if !ledger.Final(err) {
			return nil, err
		}
	}
	mentions, _, err := p.board.catalog.Search(ctx, "", []string{c.ID}, ledger.Page{Limit: 2 * maxPlan})
	if err != nil {
		return nil, err
	}
	for t, err := range mentions {
		if err == nil && slices.Contains(t.After, c.ID) {
			next = append(next, p.card(t))
		} else if err != nil && !ledger.Final(err) {
			return nil, err
		}
	}
	return next, nil
}

func layOut(cards map[string]card) *plan {
	depths := map[string]int{}
	var depth func(id string) int
	depth = func(id string) int {
		if _, known := depths[id]; !known {
			depths[id] = 0 // This also ends a cycle, which an import could hold.
			for _, awaited := range cards[id].After {
				if _, shown := cards[awaited]; shown {
					depths[id] = max(depths[id], depth(awaited)+1)
				}
			}
		}
		return depths[id]
	}
	rows, widest := map[int][]string{}, 0
	for _, id := range slices.Sorted(maps.Keys(cards)) {
		rows[depth(id)] = append(rows[depth(id)], id)
		widest = max(widest, len(rows[depth(id)]))
	}
	graph, placed := &plan{Width: widest*(nodeWidth+gapAcross) - gapAcross}, map[string]node{}
	// A row follows the order of the one above it, so that few edges cross.
	above := func(id string) (x int) {
		for _, awaited := range cards[id].After {
			x += placed[awaited].X
		}
		return x / max(len(cards[id].After), 1)
	}
	for y, level := range slices.Sorted(maps.Keys(rows)) {
		row := rows[level]
		slices.SortStableFunc(row, func(a, b string) int { return cmp.Compare(above(a), above(b)) })
		for x, id := range row {
			n := node{cards[id], (2*x + widest - len(row)) * (nodeWidth + gapAcross) / 2, y * (nodeHeight + gapDown), nodeWidth, nodeHeight}
			placed[id], graph.Nodes, graph.Height = n, append(graph.Nodes, n), n.Y+nodeHeight
		}
	}
	for _, to := range graph.Nodes {
		for _, id := range to.After {
			if from, shown := placed[id]; shown {
				graph.Edges = append(graph.Edges, edge(from, to))
			}
		}
	}
	return graph
}

// edge runs down the gap beside any rows that it skips, where a straight line would hide behind their tasks.
func edge(from, to node) string {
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
