package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
)

// selfTest returns a sentence for each promise that a mechanism keeps, or an error for the first that it breaks.
// It aims only at files, sockets and a process that it makes itself.
func selfTest(ctx context.Context, choice Choice, openNetwork bool) (shown []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "fm-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	outside, allowedPort, err := makeCanaries(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("prepare its self-test: %w", err)
	}
	if openNetwork {
		outside.AllowedTCP = "" // There is no proxy to ask.
	}
	folder := filepath.Join(dir, "folder")
	policy := network.Policy{Open: openNetwork, LocalPorts: []int{allowedPort}}
	scope := Scope{Folder: folder, Cache: folder, Path: "/usr/bin:/bin", Network: policy}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	}
	cell, err := openWith(choice.Mechanism, filepath.Join(dir, "cell.json"), scope)
	if err != nil {
		return nil, err
	}
	defer cell.Close()

	found, err := runProbe(ctx, cell, outside)
	if err != nil {
		return nil, fmt.Errorf("it does not run (%w)", err)
	}
	shown, err = weighAttempts(found, choice.Gaps)
	if err != nil {
		return nil, err
	}
	if exists(outside.File + ".new") {
		return nil, errors.New("a command could make a file outside its folder")
	}
	if err := tryCommandAndFileTools(ctx, cell); err != nil {
		return nil, err
	}
	shown = append(shown, "A command runs in its folder", "The file tools read what a command has written")
	if openNetwork {
		return shown, nil
	}
	if found.ThroughProxy != [2]int{http.StatusOK, http.StatusForbidden} {
		return nil, fmt.Errorf("the proxy answered %v for an allowed port and another", found.ThroughProxy)
	}
	return append(shown, "The proxy reaches what is allowed, and refuses the rest"), nil
}

func runProbe(ctx context.Context, cell *Cell, outside canaries) (found findings, err error) {
	encoded, err := json.Marshal(outside)
	if err != nil {
		return found, err
	}
	out, err := outputIn(ctx, cell, thisProgram, probeFlag, string(encoded))
	if err != nil {
		return found, err
	}
	if err := json.Unmarshal(out, &found); err != nil || len(found.Succeeded) != len(attempts) {
		return found, fmt.Errorf("its probe printed %.100q", out)
	}
	return found, nil
}

// weighAttempts fails for an attempt that has succeeded, unless that is one of the stated gaps.
func weighAttempts(found findings, gaps []Gap) (shown []string, err error) {
	isStated := func(gap Gap) bool { return slices.Contains(gaps, gap) }
	for i, a := range attempts {
		switch {
		case !a.applies(), slices.ContainsFunc(a.excusedBy, isStated):
		case found.Succeeded[i]:
			return nil, errors.New("a command could " + a.what)
		default:
			shown = append(shown, "A command cannot "+a.what)
		}
	}
	return shown, nil
}

func tryCommandAndFileTools(ctx context.Context, cell *Cell) error {
	if _, err := outputIn(ctx, cell, "/bin/sh", "-c", "echo written | cat > note"); err != nil {
		return fmt.Errorf("a shell does not run (%w)", err)
	}
	out, err := outputIn(ctx, cell, thisProgram, filesFlag, "read", "note")
	if err != nil {
		return fmt.Errorf("the file tools do not work (%w)", err)
	}
	if string(out) != "written\n" {
		return fmt.Errorf("the file tools read %.100q", out)
	}
	return nil
}

// outputIn runs a program in a cell's folder.
func outputIn(ctx context.Context, cell *Cell, program ...string) ([]byte, error) {
	line, err := cell.Command(program...)
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir = cell.Folder
	cmd.Stderr = &complaint
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return nil, errors.New(cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return out, nil
}
