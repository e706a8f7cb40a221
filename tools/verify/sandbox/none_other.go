//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// With no mechanism, no cell is opened, and so nothing is launched.
var mechanisms []Mechanism

func adoptOrphans() error      { return nil }
func endDescendants(*exec.Cmd) {}
func giveWay() error           { return nil }
func machineMemory() int64     { return 0 }
func processTable() []process  { return nil }
func ownMemory(process) int64  { return 0 }
func diskTempDir() string      { return os.TempDir() }

func ownGroup() *syscall.SysProcAttr { return nil }
func tryLock(*os.File) bool          { return true }
func environmentOf(int) []byte       { return nil }

func keep([]string) (int, error)              { return 0, errors.ErrUnsupported }
func listenAndHandOver([]string) (int, error) { return 0, errors.ErrUnsupported }
func linkToKeeper(*Cell) (*link, error)       { return nil, errors.ErrUnsupported }

type link struct {
	proxyPort  int
	namespaces []*os.File
}

func (*link) close() []string { return nil }

const boundsInterval = watchInterval
