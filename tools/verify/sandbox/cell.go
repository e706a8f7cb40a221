// Package sandbox runs commands so that they can use only what a policy allows, and end when they should.
//
// A program that opens cells is also their launcher, so its main function must begin with [RunIfLauncher].
package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// cellVersion is the version of a cell's file.
const cellVersion = 2

// Cell is a policy in force. It is kept in a file, and when that file goes, so does every process in the cell.
type Cell struct {
	Version int `json:"version"`
	confinement.Policy
	Mechanism string `json:"mechanism"`
	Bounds    Bounds `json:"bounds"`
	// OwnNetwork says that the cell's loopback is its own, and not the machine's.
	OwnNetwork bool `json:"ownNetwork"`
	// Upstream is the person's own proxy.
	Upstream confinement.Upstream `json:"upstream"`
	// Root holds the cell's home folder, its temporary folder, and the files of ours that no command may use.
	// It lies in the system's temporary folder, because a socket's path must be short.
	Root string `json:"temp"`
	// Annexes are further folders of the cell's own, which go with it.
	Annexes []string `json:"annexes,omitempty"`

	file string
}

// Open puts a policy in force, with the first mechanism that works on this machine, and keeps it in a file.
func Open(ctx context.Context, file string, scope Scope) (*Cell, error) {
	choice, err := Choose(ctx, scope.Network.Open)
	if err != nil {
		return nil, err
	}
	return openWith(choice.Mechanism, file, scope)
}

func openWith(mechanism Mechanism, file string, scope Scope) (*Cell, error) {
	temp, err := os.MkdirTemp(diskTempDir(), "fm-")
	if err != nil {
		return nil, fmt.Errorf("make a cell's temporary folder: %w", err)
	}
	cell := &Cell{
		Version:    cellVersion,
		Mechanism:  mechanism.Name,
		Bounds:     scope.Bounds.withDefaults(),
		OwnNetwork: mechanism.network == givesOwnNetwork && !scope.Network.Open,
		Root:       temp,
		file:       file,
	}
	if err := cell.prepare(mechanism, scope); err != nil {
		return nil, errors.Join(fmt.Errorf("open a cell for %s: %w", scope.Folder, err), RemoveAll(temp))
	}
	return cell, nil
}

// prepare makes the cell's folders, works out its policy, and writes its file.
func (c *Cell) prepare(mechanism Mechanism, scope Scope) error {
	places := confinement.Places{
		Home:  filepath.Join(c.Root, "home"),
		Temp:  c.SharedTemp(),
		Cache: scope.Cache,
	}
	for _, folder := range []string{places.Home, places.Temp, places.Cache} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	settings := readUserSettings()
	if err := settings.copyTo(places); err != nil {
		return err
	}
	c.Upstream = settings.upstream
	scope.Network.Mirrors = settings.mirrors
	readable := settings.certificates
	if !mechanism.hides {
		readable = append(readable, plainCargoConfig()...)
	}
	c.Policy = scope.policy(places, readable)
	if mechanism.prepare != nil {
		if err := mechanism.prepare(c, places); err != nil {
			return err
		}
	}
	return c.save()
}

// save puts the cell in force.
func (c *Cell) save() error {
	for _, folder := range []string{c.SharedTemp(), c.launchersDir(), filepath.Dir(c.file)} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return atomic.WriteFile(c.file, bytes.NewReader(encoded))
}

// SharedTemp returns the temporary folder that all of the cell's commands share.
func (c *Cell) SharedTemp() string { return filepath.Join(c.Root, "tmp") }

// privatePath returns a path among the cell's own files, which no command may use.
func (c *Cell) privatePath(names ...string) string {
	return filepath.Join(c.Root, "private", filepath.Join(names...))
}

// Find returns the cell that a file holds. Even with an error it returns a cell, which can be closed.
func Find(file string) (*Cell, error) {
	cell := &Cell{file: file}
	encoded, err := os.ReadFile(file)
	if err != nil {
		return cell, fmt.Errorf("read a cell: %w", err)
	}
	if err := json.Unmarshal(encoded, cell); err != nil {
		return cell, fmt.Errorf("read the cell in %s: %w", file, err)
	}
	if cell.Version != cellVersion {
		return cell, fmt.Errorf("%s has version %d, and this release knows version %d", file, cell.Version, cellVersion)
	}
	return cell, nil
}

// watchCell returns the cell that a file holds, and a function that reports whether it is still open.
func watchCell(file string) (cell *Cell, stillOpen func() bool, err error) {
	opened, err := os.Stat(file)
	if err != nil {
		return nil, nil, errors.New("its run has ended")
	}
	stillOpen = func() bool {
		current, err := os.Stat(file)
		return err == nil && current.ModTime().Equal(opened.ModTime())
	}
	cell, err = Find(file)
	return cell, stillOpen, err
}

// needsProxy reports whether the cell's commands go through our proxy.
// With an open network, that is only to keep the password of the person's proxy from them.
func (c *Cell) needsProxy() bool { return !c.Network.Open || c.Upstream.HasPassword() }

// Close ends all that runs in the cell, within a moment, and removes its temporary folder.
func (c *Cell) Close() error {
	if err := os.Remove(c.file); err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("close a cell: %w", err)
	}
	var failures []error
	for _, folder := range append(c.Annexes, c.Root) {
		failures = append(failures, RemoveAll(folder))
	}
	return errors.Join(failures...)
}

// Command returns the command line that runs a program in the cell.
func (c *Cell) Command(program ...string) ([]string, error) {
	launcher, err := c.launcherLine(program...)
	if err != nil {
		return nil, err
	}
	// The shell is there for a caller who kills the command's process group. The launcher has left
	// that group, so it survives, sees its parent go, and ends the rest.
	return append([]string{"/bin/sh", "-c", `"$@"; exit $?`, "sh"}, launcher...), nil
}

func (c *Cell) launcherLine(program ...string) ([]string, error) {
	if !canLaunch.Load() {
		return nil, ErrNoLauncher
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find the launcher: %w", err)
	}
	return append([]string{self, launchFlag, c.file}, program...), nil
}

// FileTool returns the command line that reads and writes files with the cell's access. See [useFile] for the rest of it.
func (c *Cell) FileTool() ([]string, error) { return c.Command(thisProgram, filesFlag) }
