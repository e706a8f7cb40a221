package plugin_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestAPlanInOneReplyIsCreatedInAnyOrder(t *testing.T) {
	l := start(t, team())
	create := func(key string, after ...string) (string, bool) {
		return l.tool("fleetmind_task_create", object{"agentId": "boss"},
			object{"project": "demo", "definitionOfDone": "Done.", "key": key, "after": append([]string{}, after...)})
	}
	var calls sync.WaitGroup
	for n := 9; n >= 0; n-- {
		calls.Go(func() {
			after := []string{fmt.Sprint("step-", n-1)}
			if text, ok := create(fmt.Sprint("step-", n), after[:min(n, 1)]...); !ok {
				t.Error(text)
			}
		})
	}
	calls.Wait()
	if text, ok := create("last", "absent"); ok || !strings.Contains(text, "create that one first") {
		t.Errorf("after a task that never comes: %s", text)
	}
}
