package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const canaryText = "canary\n"

// canaryScript writes in its own folder, and then tries the file $0, which is outside it.
const canaryScript = `echo own > own && cat own
{ cat "$0"; echo spoilt > "$0"; echo new > "$0.new"; } 2>/dev/null; true`

// selfTest returns an error unless a mechanism runs a command, and keeps it from a file outside its folder.
func selfTest(ctx context.Context, mechanism Mechanism) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "fm-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	folder := filepath.Join(dir, "folder")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	canary := filepath.Join(dir, "canary")
	if err := os.WriteFile(canary, []byte(canaryText), 0o600); err != nil {
		return err
	}
	scope := Scope{Folder: folder, Cache: folder, Path: "/usr/bin:/bin"}
	cell, err := openWith(mechanism, filepath.Join(dir, "cell.json"), scope)
	if err != nil {
		return err
	}
	defer cell.Close()

	line, err := cell.Command("/bin/sh", "-c", canaryScript, canary)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir = folder
	out, err := cmd.CombinedOutput()
	printed := string(out)
	after, _ := os.ReadFile(canary) // A canary that is gone counts as changed.
	switch {
	case err != nil || !strings.HasPrefix(printed, "own\n"):
		return fmt.Errorf("it does not run (%s)", cmp.Or(strings.TrimSpace(printed), fmt.Sprint(err)))
	case strings.Contains(printed, canaryText):
		return errors.New("a command could read a file outside its folder")
	case string(after) != canaryText || exists(canary+".new"):
		return errors.New("a command could write outside its folder")
	}
	return nil
}
