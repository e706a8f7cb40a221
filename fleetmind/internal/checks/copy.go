package checks

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
)

// inCopy does something in a clean copy of a commit that lies on tip, and then removes the copy.
func (p *Project) inCopy(ctx context.Context, taskID, commit, tip string, do func(folder string) error) error {
	scratch := filepath.Join(p.Home, "checks")
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(scratch, "check-"+taskID+"-")
	if err != nil {
		return err
	}
	defer p.shared().background.Go(func() { _ = confine.RemoveAll(folder) }) // The next start clears what is left.
	if err := p.Copy(ctx, commit, tip, folder); err != nil {
		return err
	}
	return do(folder)
}

// Wait waits until the copies that are done with are gone, and the checks that ran ahead have ended.
func (p *Project) Wait() { p.shared().background.Wait() }

// DiskFull reports whether some output speaks of a full disk.
func DiskFull(output string) bool {
	output = strings.ToLower(output)
	return strings.Contains(output, "no space left on device") || strings.Contains(output, "quota exceeded")
}

// hasRoom tries the disk, since a test can print what it likes.
func hasRoom(folder string) bool {
	probe := folder + ".room" // It lies outside, where no check can have left a link.
	defer os.Remove(probe)
	return os.WriteFile(probe, make([]byte, 8<<20), 0o600) == nil
}
