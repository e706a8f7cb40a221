// Package gitea runs the real Gitea on loopback, for tests and the demo. It keeps
// everything in a folder of its own, and makes no request to anywhere else.
package gitea

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Admin is the account that administers the server.
const Admin = "operator"

// Password is the made-up password of every account.
const Password = "synthetic-password"

// pause is the time between two looks at something that we wait for.
const pause = 50 * time.Millisecond

//go:embed app.ini
var settings string

// Server is a running Gitea.
type Server struct {
	// URL is its address, without a final slash.
	URL string

	dir     string
	program string
	process *exec.Cmd
	ended   chan struct{}
}

// Start runs gitea from PATH, or else the one that the project's tools fetch.
func Start(ctx context.Context) (*Server, error) {
	program, err := find(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gitea-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, program: program}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("gitea did not start: %w", err)
	}
	return s, nil
}

func find(ctx context.Context) (string, error) {
	const name = "gitea"
	if program, err := exec.LookPath(name); err == nil {
		return program, nil
	}
	fetch := exec.CommandContext(ctx, "go", "run", "github.com/clawcrew/clawcrew/tools", "fetch", name)
	fetch.Stderr = os.Stderr
	folder, err := fetch.Output()
	if err != nil {
		return "", errors.Join(errors.New(name+" is not on PATH, and could not be fetched"), err)
	}
	return filepath.Join(strings.TrimSpace(string(folder)), name), nil
}

func (s *Server) start(ctx context.Context) error {
	// Gitea must know its port beforehand. Holding it until the last moment keeps others from taking it.
	held, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer held.Close()
	s.URL = "http://" + held.Addr().String()
	if err := s.install(ctx, held.Addr().(*net.TCPAddr).Port); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process := s.command(context.WithoutCancel(ctx), "web")
	process.Stdout = log
	process.Stderr = log
	if err := held.Close(); err != nil {
		return fmt.Errorf("free its port: %w", err)
	}
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	s.ended = make(chan struct{})
	go func() {
		_ = process.Wait() // Its log says why it ended.
		close(s.ended)
	}()
	return s.awaitReady(ctx, log.Name())
}

// awaitReady waits until the API answers. If Gitea ends first, the error holds its log.
func (s *Server) awaitReady(ctx context.Context, logFile string) error {
	for {
		if err := s.Call(ctx, Admin, http.MethodGet, "/user", nil, nil); err == nil {
			return nil
		}
		select {
		case <-s.ended:
			said, err := os.ReadFile(logFile)
			return errors.Join(errors.New(string(said)), err)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// install writes the settings, and makes the database with the administrator in it.
func (s *Server) install(ctx context.Context, port int) error {
	filled := strings.NewReplacer("{dir}", filepath.ToSlash(s.dir), "{port}", strconv.Itoa(port)).Replace(settings)
	if err := os.WriteFile(s.settingsFile(), []byte(filled), 0o600); err != nil {
		return err
	}
	if asRoot() {
		if err := s.handToNobody(ctx); err != nil {
			return err
		}
	}
	createAdmin := []string{
		"admin", "user", "create", "--admin", "--must-change-password=false",
		"--username", Admin, "--password", Password, "--email", Admin + "@example.com",
	}
	for _, args := range [][]string{{"migrate"}, createAdmin} {
		if said, err := s.command(ctx, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", args[0], err, said)
		}
	}
	return nil
}

// Gitea refuses to run as root, so root runs it as this user.
const nobody = 65534

func asRoot() bool { return os.Geteuid() == 0 }

// handToNobody gives nobody the folder, with a copy of the program, since root's own files may be closed to others.
func (s *Server) handToNobody(ctx context.Context) error {
	// If we wrote the copy ourselves, a child that is being started might hold it open, and then it could not be run.
	if said, err := exec.CommandContext(ctx, "cp", s.program, s.dir).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	s.program = filepath.Join(s.dir, filepath.Base(s.program))
	return errors.Join(
		os.Chown(s.dir, nobody, nobody),
		os.Chown(s.program, nobody, nobody),
		os.Chown(s.settingsFile(), nobody, nobody),
	)
}

func (s *Server) settingsFile() string { return filepath.Join(s.dir, "app.ini") }

func (s *Server) command(ctx context.Context, args ...string) *exec.Cmd {
	places := []string{"--work-path", s.dir, "--config", s.settingsFile()}
	command := exec.CommandContext(ctx, s.program, append(places, args...)...)
	command.Dir = s.dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "AWS_EC2_METADATA_DISABLED=true"}
	command.SysProcAttr = processAttributes()
	return command
}

// Close ends Gitea, and removes all that it stored.
func (s *Server) Close() {
	if s.process != nil {
		_ = s.process.Process.Kill() // It may have ended by itself.
		<-s.ended
	}
	_ = os.RemoveAll(s.dir) // What a git that still runs writes is left among the temporary files.
}
