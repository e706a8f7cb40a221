package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// OpenClaw is tested on this major release of Node, and needs at least this minor one.
const nodeMajor, nodeMinor = 24, 16

// Node returns the folder with node and npm: the user's own if they fit, and else a fetched one.
func Node(ctx context.Context) (string, error) {
	dir, unfit := nodeOnPath(ctx)
	if unfit == nil {
		return dir, nil
	}
	dir, err := conda(ctx, "node", fmt.Sprintf("nodejs>=%d.%d,<%d", nodeMajor, nodeMinor, nodeMajor+1))
	if errors.Is(err, errNoMicromamba) {
		needed := fmt.Sprintf("Node %d (%d.%d or later) with npm", nodeMajor, nodeMajor, nodeMinor)
		const advice = "Get it from https://nodejs.org/en/download, or let micromamba fetch it"
		return "", fmt.Errorf("this needs %s, and %w. %s: %w", needed, unfit, advice, errNoMicromamba)
	}
	return dir, err
}

// nodeOnPath returns the folder of the user's Node, or why it cannot be used.
func nodeOnPath(ctx context.Context) (string, error) {
	found, err := exec.LookPath("node")
	if err != nil {
		return "", errors.New("no node is on PATH")
	}
	// A version manager puts a shim on PATH, which would not work in a gateway's throwaway home.
	// So ask for the real program.
	ask := workspace.Command(ctx, "", nil, found, "--print", `process.version + " " + process.execPath`)
	answer, err := workspace.Output(ask)
	if err != nil {
		return "", fmt.Errorf("%s does not run (%w)", found, err)
	}
	version, program, _ := strings.Cut(strings.TrimSpace(answer), " ")
	if !fits(version) {
		return "", fmt.Errorf("%s is %s", found, version)
	}
	// Some package managers keep npm only beside the link on PATH.
	for _, dir := range []string{filepath.Dir(program), filepath.Dir(found)} {
		if _, err := exec.LookPath(filepath.Join(dir, "npm")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("%s has no npm beside it", found)
}

// fits reports whether OpenClaw runs on a version of Node, such as "v24.16.0".
func fits(version string) bool {
	var major, minor int
	if _, err := fmt.Sscanf(version, "v%d.%d.", &major, &minor); err != nil {
		return false
	}
	return major == nodeMajor && minor >= nodeMinor
}
