package plan

import "slices"

// Order sorts some tasks so that each comes after all that it waits for. The tasks
// are numbered from 0, and after[i] has those that task i waits for.
//
// If there is no such order, circle has tasks that each wait for the next, and
// the last for the first. order then still has every task once.
func Order(after [][]int) (order, circle []int) {
	seen := make([]bool, len(after))
	var path []int
	var visit func(i int)
	visit = func(i int) {
		if at := slices.Index(path, i); at >= 0 && circle == nil {
			circle = slices.Clone(path[at:])
		}
		if seen[i] {
			return
		}
		seen[i] = true
		path = append(path, i)
		for _, awaited := range after[i] {
			visit(awaited)
		}
		path = path[:len(path)-1]
		order = append(order, i)
	}
	for i := range after {
		visit(i)
	}
	return order, circle
}
