// Package browser drives a headless Chromium for tests, through chromedp. The browser can reach nothing but 127.0.0.1.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/chromedp/chromedp"
)

// Browser is a running Chromium. It is safe for concurrent use.
type Browser struct {
	// ctx is chromedp's handle on the browser.
	ctx context.Context
	// release ends the process if it still runs, and removes its profile.
	release context.CancelFunc
}

// options returns how Chromium is started. chromedp's own defaults are left out, since they change how a page behaves.
func options(program string) []chromedp.ExecAllocatorOption {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium will not start as root with its sandbox.
	}
	for _, name := range []string{
		"headless",
		"no-first-run",
		// Nothing goes to the network in the background.
		"disable-background-networking",
		"disable-component-update",
		"disable-extensions",
		"disable-quic",
		"disable-sync",
		// A container has no GPU, and little shared memory.
		"disable-gpu",
		"disable-dev-shm-usage",
		// An element is at once where a test looks for it.
		"disable-smooth-scrolling",
		"hide-scrollbars",
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	return options
}

// Start runs chromium from PATH, or else the one that the project's tools find. It outlives ctx. Close it afterwards.
func Start(ctx context.Context) (*Browser, error) {
	program, err := find(ctx)
	if err != nil {
		return nil, err
	}
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(ctx), options(program)...)
	browser, _ := chromedp.NewContext(allocator) // Releasing the allocator cancels this context too.
	// The first use of a context starts the browser.
	if err := chromedp.Do(browser); err != nil {
		release()
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	return &Browser{ctx: browser, release: release}, nil
}

func find(ctx context.Context) (string, error) {
	if program, err := exec.LookPath("chromium"); err == nil {
		return program, nil
	}
	fetch := exec.CommandContext(ctx, "go", "run", "github.com/clawcrew/clawcrew/tools", "fetch", "chromium")
	fetch.Stderr = os.Stderr
	program, err := fetch.Output()
	if err != nil {
		return "", fmt.Errorf("chromium is not on PATH, and could not be fetched: %w", err)
	}
	return strings.TrimSpace(string(program)), nil
}

// Close ends the browser.
func (b *Browser) Close() {
	_ = chromedp.Cancel(b.ctx) // If it does not close when asked, release kills it.
	b.release()
}
