package fleetmind

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
)

func TestHostsBackupHoldsAConsistentLedgerAndNoWorktree(t *testing.T) {
	g, err := gateway.New(t.Context())
	suite.Must(t, err)
	t.Cleanup(func() { suite.Must(t, g.Close()) })
	suite.Must(t, g.Load(t.Context(), "fleetmind"))
	r := rig{Gateway: g, t: t}
	r.create("0000000a", "forge")
	folder := filepath.Join(g.StateDir, "fleetmind-delegation")
	for _, name := range []string{"work/0000000a/main.go", "checks/0000000a/main.go", "small-file"} {
		suite.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		suite.Must(t, os.WriteFile(filepath.Join(folder, name), []byte("text"), 0o600))
	}

	// An export that nobody reads keeps the ledger open, as a gateway does. So the last task is only in the write-ahead log.
	r.create("0000000b", "forge", "--title", strings.Repeat("x", 60_000), "--description", strings.Repeat("x", 60_000))
	holder := exec.CommandContext(
		t.Context(),
		filepath.Join(g.PackageDir("fleetmind"), "bin", binary),
		"task",
		"export",
	)
	holder.Env = g.Env
	unread, err := holder.StdoutPipe()
	suite.Must(t, err)
	suite.Must(t, holder.Start())
	_, err = bufio.NewReaderSize(unread, 16).ReadByte()
	suite.Must(t, err)
	r.create("0000000c", "forge")
	if log, err := os.Stat(filepath.Join(folder, "ledger.sqlite-wal")); err != nil || log.Size() == 0 {
		t.Fatalf("nothing is in the log: %v", err)
	}
	archive := filepath.Join(t.TempDir(), "backup.tar.gz")
	_, err = g.OpenClaw(t.Context(), "backup", "create", "--output", archive)
	suite.Must(t, err)
	_, err = io.Copy(io.Discard, unread)
	suite.Must(t, err)
	suite.Must(t, holder.Wait())

	files := archived(t, archive, "/fleetmind-delegation/")
	copied := filepath.Join(t.TempDir(), "ledger.sqlite")
	suite.Must(t, os.WriteFile(copied, files["ledger.sqlite"], 0o600))
	delete(files, "ledger.sqlite")
	delete(files, ".lock")
	if diff := cmp.Diff(map[string][]byte{"small-file": []byte("text")}, files); diff != "" {
		t.Errorf("the other files (-want +got):\n%.2000s", diff)
	}
	want := r.cli("task", "export")
	suite.Must(t, os.RemoveAll(folder))
	suite.Holds(t, r.cli("ledger", "restore", copied), "Restored 3 tasks")
	if r.cli("task", "export") != want {
		t.Error("the restored ledger differs")
	}
}

// archived returns the files of an archive that lie under a folder, by their path from there.
func archived(t *testing.T, archive, folder string) map[string][]byte {
	file, err := os.Open(archive)
	suite.Must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	suite.Must(t, err)
	files := map[string][]byte{}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		suite.Must(t, err)
		if _, name, found := strings.Cut(header.Name, folder); found && header.Typeflag == tar.TypeReg {
			files[name], err = io.ReadAll(entries)
			suite.Must(t, err)
		}
	}
}
