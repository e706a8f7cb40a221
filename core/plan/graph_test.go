package plan_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestEdgeThatSkipsRowsRunsBehindNoTask(t *testing.T) {
	tasks := make([]task.Task, 7)
	for i := range tasks {
		if tasks[i].ID = fmt.Sprint(i); i > 0 {
			tasks[i].After = []string{"0"}
		}
	}
	tasks[6].After = []string{"0", "5"}
	straight := regexp.MustCompile(`(\d+) (\d+)v8V(\d+)`)
	for across := 1; across <= 5; across++ {
		graph, skipping := plan.Draw(tasks, across), 0
		for _, edge := range graph.Edges {
			for _, run := range straight.FindAllStringSubmatch(edge, -1) {
				number := func(i int) int { n, _ := strconv.Atoi(run[i]); return n }
				skipping++
				for _, n := range graph.Nodes {
					if x := number(
						1,
					); n.Y > number(2) && n.Y < number(3) && x >= n.X && x <= n.X+n.Width ||
						x > graph.Width {
						t.Errorf("with %d across, %s is hidden by task %s", across, edge, n.ID)
					}
				}
			}
		}
		if skipping == 0 {
			t.Errorf("with %d across, no edge skips a row: %v", across, graph.Edges)
		}
	}
}
