package judge

import (
	"context"
	"os"
	"path/filepath"
	"testing"
)

func TestCopyThatIsCutShortLeavesNoFolder(t *testing.T) {
	j := &Judge{Home: t.TempDir(), Activity: &Activity{}}
	j.Store.Home = j.Home
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, _, err := j.cleanCopy(stopped, target{id: "a"}); err == nil {
		t.Fatal("the copy was made")
	}
	j.Activity.Wait()
	left, err := os.ReadDir(filepath.Join(j.Home, "checks"))
	if err != nil || len(left) > 0 {
		t.Errorf("left %v, with %v", left, err)
	}
}
