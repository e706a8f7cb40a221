package demo

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/demo"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// pairedUser is known to the gateway only by pairing.
const pairedUser = "77"

// The gateway comes to know one person's name from a message, and another person by pairing.
func (j *journey) peopleWriteToTheBot(t *testing.T) {
	const greeting = "good morning"
	j.Telegram.DM(demo.User, greeting)
	_, err := j.Model.Requests.Wait(t.Context(), "the greeting", standin.Prompted(greeting))
	suite.Must(t, err)

	j.Telegram.DM(pairedUser, "hello")
	reply, err := j.Telegram.Posts.Wait(t.Context(), "a pairing code", func(p standin.Post) bool {
		return p.Chat == pairedUser
	})
	suite.Must(t, err)
	code := regexp.MustCompile(`pairing approve telegram (\w+)`).FindStringSubmatch(reply.Text)
	if code == nil {
		t.Fatalf("the bot gave no code: %s", reply.Text)
	}
	// With no owner, the host would make the first paired person one.
	suite.Must(t, j.Configure(gateway.Config{"commands.ownerAllowFrom": []string{"telegram:" + demo.User}}))
	_, err = j.OpenClaw(t.Context(), "pairing", "approve", "telegram", code[1])
	suite.Must(t, err)
}

// terminal is a command of the host's under a pseudo-terminal.
type terminal struct {
	*testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	screen   transcript
	// closed says that no process has the terminal open any more.
	closed chan struct{}
}

func (j *journey) setupOnATerminal(t *testing.T) *terminal {
	t.Helper()
	cmd := j.Command(t.Context(), "fleetmind", "setup")
	cmd.Dir = demo.Repository(j.Gateway)
	// As for a person, the host starts itself again, and so one more process stands between us and the terminal.
	cmd.Env = slices.DeleteFunc(slices.Clone(cmd.Env), func(entry string) bool {
		return strings.HasPrefix(entry, "OPENCLAW_NO_RESPAWN=")
	})
	keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	suite.Must(t, err)
	term := &terminal{T: t, cmd: cmd, keyboard: keyboard, closed: make(chan struct{})}
	go func() {
		_, _ = io.Copy(&term.screen, keyboard) // Linux ends a terminal's output with an error.
		close(term.closed)
	}()
	t.Cleanup(func() {
		keyboard.Close()
		if t.Failed() {
			t.Log(text.Tail(term.screen.String(), 6000)) // Before that comes the host's spinner.
		}
	})
	return term
}

// answer waits until the screen ends with a prompt, and presses some keys.
func (term *terminal) answer(prompt, keys string) {
	term.Helper()
	isAsked := func() bool { return strings.HasSuffix(term.screen.String(), prompt+" ") }
	suite.Must(term, standin.Until(term.Context(), "the prompt "+prompt, isAsked))
	_, err := term.keyboard.WriteString(keys)
	suite.Must(term, err)
}

func (term *terminal) wait() error {
	err := term.cmd.Wait()
	<-term.closed
	return err
}

func (j *journey) setupAsksOnATerminal(t *testing.T) {
	suite.Must(t, j.Configure(gateway.Config{"channels.telegram.allowFrom": []string{demo.User, "88"}}))
	j.leavesTheConfig(t, func() {
		const ctrlC = "\x03"
		term := j.setupOnATerminal(t)
		term.answer("[stats]", ctrlC)
		if term.wait() == nil {
			t.Error("it passed after Ctrl-C")
		}
	})

	term := j.setupOnATerminal(t)
	term.answer("[stats]", "\n")
	term.answer("[main]", "my team\n")
	term.answer(
		"name of a branch.\r\nWhich branch does work land on? A new name gives the team a branch of its own. [main]",
		"\n",
	)
	term.answer("[npm run test]", "\n")
	term.answer("sign-off? (yes or no) [no]", "yes\n")
	term.answer("Start? (yes or no) [no]", "\n")
	term.answer("[1]", "1, 3\n")
	term.answer("Go ahead? [y/N]", "y\n")
	suite.Must(t, term.wait())
	suite.Holds(t, term.screen.String(),
		"1. telegram:"+demo.User+` (an owner of this gateway, as "`,
		"2. telegram:88 (allowed in your config)",
		"3. telegram:"+pairedUser+" (paired with the bot)",
		"--project stats --branch main --approver telegram:4242 --approver telegram:77 --auto-merge",
	)
	config := j.config(t)
	want := []any{[]any{"telegram:" + demo.User, "telegram:" + pairedUser}, true}
	got := []any{
		config.Get(fleetmind + ".config.reviewerSenderIds"),
		config.Get(fleetmind + ".config.projects.stats.autoMerge"),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the approvers, and autoMerge (-want +got):\n%s", diff)
	}
}
