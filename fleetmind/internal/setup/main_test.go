package setup

import (
	"os"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunIfLauncher()
	os.Exit(m.Run())
}
