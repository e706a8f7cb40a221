package board

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestEdgeThatSkipsRowsRunsBehindNoTask(t *testing.T) {
	tasks := make([]task.Task, 7)
	for i := range tasks {
		tasks[i].ID = strconv.Itoa(i)
		if i > 0 {
			tasks[i].After = []string{"0"}
		}
	}
	tasks[6].After = []string{"0", "5"}
	straightPart := regexp.MustCompile(`\d+ \d+v8V\d+`)
	for across := 1; across <= 5; across++ {
		g := drawGraph(nil, slices.Concat(tasks[:1], tasks[6-across:]), across)
		parts := straightPart.FindAllString(strings.Join(g.Edges, " "), -1)
		if len(parts) == 0 {
			t.Errorf("with %d across, no edge skips a row: %v", across, g.Edges)
		}
		for _, part := range parts {
			var x, top, bottom int
			if _, err := fmt.Sscanf(part, "%d %dv8V%d", &x, &top, &bottom); err != nil {
				t.Fatal(err)
			}
			if x > g.Width {
				t.Errorf("with %d across, %s is outside the graph", across, part)
			}
			for _, n := range slices.Concat(g.Rows...) {
				inPassedRow := n.Y > top && n.Y < bottom
				if inPassedRow && x >= n.X && x <= n.X+n.Width {
					t.Errorf("with %d across, %s is hidden by task %s", across, part, n.ID)
				}
			}
		}
	}
}
