package board_test

import (
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestRefusedHostIsAllowedOnTheBoard(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("00000001", "One"), "ack", "block")
	f.update(id, task.All(task.FoundInRepo(), task.RefusedToWorker([]string{"rates.test"})))
	f.loaded()
	actions := f.get("/?task="+id, 200).part("actions")
	f.says(actions, "The network was closed to", "rates.test")
	f.says(f.act("do=allow&note=rates.test&"+actions.hidden(), 200), "may now reach")
	f.same("its stage", f.Task(id).Stage(), task.StageWorking)
}
