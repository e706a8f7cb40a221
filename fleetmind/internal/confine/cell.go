// Package confine runs commands so that they can use only what a policy allows, and end when they should.
// Any program that links it is also its launcher; see launch.go.
package confine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// Scope says what some commands are to have, besides the system and the toolchains of their Path.
type Scope struct {
	Folder, Cache string
	Read, Write   []string
	// Private folders are left out of any wider one that is granted, as the home folder always is.
	Private []string
	// Checkout is private too, and holds no toolchain.
	Checkout string
	Path     string
	PassEnv  []string
}

// cellVersion is that of a cell's file.
const cellVersion = 1

// Cell is a policy in force. It is kept in a file, and when that goes, so does every process that runs under it.
type Cell struct {
	Version int `json:"version"`
	confinement.Policy
	Mechanism string `json:"mechanism"`
	// Temp holds its home folder and its temporary one. It is in the system's, since a socket's path must be short.
	Temp string `json:"temp"`

	file string
}

// Open puts a policy in force, with the first mechanism that holds on this machine.
func Open(ctx context.Context, file string, s Scope) (*Cell, error) {
	m, err := Choose(ctx)
	if err != nil {
		return nil, err
	}
	return open(m, file, s)
}

func open(m Mechanism, file string, s Scope) (c *Cell, err error) {
	c = &Cell{Version: cellVersion, Mechanism: m.Name, file: file}
	if c.Temp, err = os.MkdirTemp("", "fm-"); err != nil {
		return nil, err
	}
	own := confinement.Places{Home: filepath.Join(c.Temp, "home"), Temp: filepath.Join(c.Temp, "tmp"), Cache: s.Cache}
	for _, folder := range []string{own.Home, own.Temp, own.Cache, filepath.Dir(file)} {
		err = cmp.Or(err, os.MkdirAll(folder, 0o700))
	}
	gateway, toolHomes := withToolHomes(os.Environ())
	certificates, copyErr := copyMirrorSettings(own)
	home, _ := os.UserHomeDir() // Without one, there is none to keep out.
	private := realPaths(append(slices.Clone(s.Private), home, s.Checkout)...)
	inCheckout := func(path string) bool { return confinement.WithinAny(path, append(realPaths(s.Checkout), s.Checkout)) }
	path := strings.Join(slices.DeleteFunc(filepath.SplitList(s.Path), inCheckout), string(os.PathListSeparator))
	tools := slices.DeleteFunc(toolchains(path), inCheckout)
	if !m.hides {
		tools = append(tools, plainCargoConfig()...)
	}
	c.Policy = confinement.Policy{
		Folder: s.Folder,
		Env:    confinement.Environment(gateway, path, s.PassEnv, &own),
		Write: confinement.Outermost(
			slices.Concat(grant(nil, s.Folder, s.Cache, c.Temp), grant(realPaths(s.Private...), s.Write...)),
		),
		Read: confinement.Outermost(
			slices.Concat(grant(private, slices.Concat(system, tools, toolHomes, certificates)...),
				grant(realPaths(s.Private...), s.Read...)),
		),
	}
	if local := filepath.Join(
		home,
		".local",
	); slices.Contains(
		tools,
		filepath.Join(local, "lib"),
	) { // Where pip has installed for the user.
		c.Env = append(c.Env, "PYTHONUSERBASE="+local)
	}
	text, jsonErr := json.Marshal(c)
	if err = cmp.Or(err, copyErr, jsonErr); err == nil {
		err = atomic.WriteFile(file, bytes.NewReader(text))
	}
	if err != nil {
		return nil, errors.Join(err, RemoveAll(c.Temp))
	}
	return c, nil
}

// Find returns the cell that a file holds.
func Find(file string) (*Cell, error) {
	c := &Cell{file: file}
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, c)
	}
	if err == nil && c.Version != cellVersion {
		err = fmt.Errorf("%s has version %d, and this release knows version %d", file, c.Version, cellVersion)
	}
	return c, err
}

// Close ends all that runs in the cell, within a moment, and removes its temporary folder.
func (c *Cell) Close() error {
	if err := os.Remove(c.file); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return RemoveAll(c.Temp)
}

// Command returns the words that run a program in the cell. The shell is there for whoever kills
// the command's process group: the launcher leaves that, sees the shell go, and ends the rest.
func (c *Cell) Command(program ...string) ([]string, error) {
	self, err := os.Executable()
	return append([]string{"/bin/sh", "-c", `"$@"; exit $?`, "sh", self, launchFlag, c.file}, program...), err
}
