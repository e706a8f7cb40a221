// Package moto runs moto, a stand-in for DynamoDB, on loopback for tests and
// fault runs. Clients reach it through a Proxy, which counts requests and causes faults.
package moto

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Region is the made-up region of every table.
const Region = "us-west-2"

// Server is a running moto.
type Server struct {
	url     string
	process *exec.Cmd
	// turn passes one request at a time. moto has no locks, so racing
	// transactions could otherwise both win.
	turn sync.Mutex
}

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// Start runs moto_server from PATH, or else the one that the project's tools fetch.
func Start(ctx context.Context) (*Server, error) {
	program, err := find(ctx)
	if err != nil {
		return nil, err
	}
	process := exec.CommandContext(context.WithoutCancel(ctx), program, "-H", "127.0.0.1", "-p", "0")
	// Python's AWS client takes an empty AWS_PROFILE for the name of a profile.
	setsProfile := func(pair string) bool { return strings.HasPrefix(pair, "AWS_PROFILE=") }
	process.Env = slices.DeleteFunc(append(os.Environ(), Env("http://127.0.0.1:1")...), setsProfile)
	process.SysProcAttr = dieWithParent()
	log, err := process.StderrPipe()
	if err != nil {
		return nil, fmt.Errorf("open moto's log: %w", err)
	}
	if err := process.Start(); err != nil {
		return nil, fmt.Errorf("start moto: %w", err)
	}
	s := &Server{process: process}
	// The context bounds only the start.
	stopWatching := context.AfterFunc(ctx, func() { _ = process.Process.Kill() })
	defer stopWatching()
	s.url, err = awaitAddress(log)
	if err != nil {
		s.Close()
		return nil, err
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // It logs each request, and must not block.
	return s, nil
}

// awaitAddress reads moto's log until that says where moto listens.
func awaitAddress(log io.Reader) (string, error) {
	var said []string
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			return match[1], nil
		}
		said = append(said, lines.Text())
	}
	return "", fmt.Errorf("moto did not start: %s", strings.Join(said, "\n"))
}

func find(ctx context.Context) (string, error) {
	const name = "moto_server"
	if program, err := exec.LookPath(name); err == nil {
		return program, nil
	}
	fetch := exec.CommandContext(ctx, "go", "run", "github.com/clawcrew/clawcrew/tools", "fetch", "moto")
	fetch.Stderr = os.Stderr
	folder, err := fetch.Output()
	if err != nil {
		return "", errors.Join(errors.New(name+" is not on PATH, and could not be fetched"), err)
	}
	return filepath.Join(strings.TrimSpace(string(folder)), name), nil
}

// Close ends moto.
func (s *Server) Close() {
	_ = s.process.Process.Kill() // It may have ended by itself.
	_ = s.process.Wait()         // It reports the kill.
}

// Env returns the environment that points an AWS client at an endpoint, with
// made-up keys, and keeps it from the user's own settings and the metadata service.
func Env(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_ENDPOINT_URL_DYNAMODB=" + endpoint,
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_ACCESS_KEY_ID=synthetic",
		"AWS_SECRET_ACCESS_KEY=synthetic",
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_REGION=" + Region,
	}
}

// Setenv gives this process the environment of Env.
func Setenv(endpoint string) error {
	for _, pair := range Env(endpoint) {
		name, value, _ := strings.Cut(pair, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
