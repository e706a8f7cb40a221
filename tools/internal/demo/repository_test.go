package demo

import (
	"os"
	"testing"

	"github.com/clawcrew/clawcrew/tools/internal/gateway"
)

func TestRepositoryIsNeverWrittenIntoAFolderThatIsThere(t *testing.T) {
	dir := t.TempDir()
	if err := MakeRepository(t.Context(), &gateway.Gateway{}, dir); err == nil {
		t.Error("no error")
	}
	if written, err := os.ReadDir(dir); len(written) > 0 || err != nil {
		t.Errorf("the folder has %v, %v", written, err)
	}
}
