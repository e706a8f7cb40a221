package cli_test

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestBoardsSecretLetsAPersonActAndAnAgentsShellOnlyRead(t *testing.T) {
	for shell, person := range map[string]bool{"": true, "exec": false} {
		state := t.TempDir()
		board := exec.CommandContext(t.Context(), "fleetmind", "board", "--port", "0")
		board.Env = append(os.Environ(), "OPENCLAW_STATE_DIR="+state, "OPENCLAW_SHELL="+shell)
		out, err := board.StdoutPipe()
		ledgertest.Must(t, err)
		ledgertest.Must(t, board.Start())
		t.Cleanup(func() { _ = board.Wait() }) // It is killed.
		said, err := bufio.NewReader(out).ReadString('\n')
		ledgertest.Must(t, err)
		link := regexp.MustCompile(`^The board is at (http://127\.0\.0\.1:\d+/)#secret=(\w{26}) until you press Ctrl-C\.\n$`).
			FindStringSubmatch(said)
		if link == nil {
			t.Fatalf("with OPENCLAW_SHELL=%q it said %q", shell, said)
		}
		for secret, want := range map[string]int{"": http.StatusUnauthorized, link[2]: http.StatusOK} {
			read, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link[1], nil)
			ledgertest.Must(t, err)
			read.Header.Set("Authorization", "Bearer "+secret)
			response, err := http.DefaultClient.Do(read)
			ledgertest.Must(t, err)
			response.Body.Close()
			if response.StatusCode != want {
				t.Errorf("with OPENCLAW_SHELL=%q and the secret %q, a page got %s", shell, secret, response.Status)
			}
		}
		form := strings.NewReader("do=pause")
		pause, err := http.NewRequestWithContext(t.Context(), http.MethodPost, link[1]+"act", form)
		ledgertest.Must(t, err)
		pause.Header = http.Header{
			"Authorization": {"Bearer " + link[2]},
			"Content-Type":  {"application/x-www-form-urlencoded"},
		}
		response, err := http.DefaultClient.Do(pause)
		ledgertest.Must(t, err)
		if response.Body.Close(); local.In(state).Paused() != person {
			t.Errorf("with OPENCLAW_SHELL=%q, a pause got %s", shell, response.Status)
		}
	}
}
