package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// landlock needs no program and no privilege, only Linux 6.2 or later. It cannot tell one host from another.
var landlock = Mechanism{Name: "Landlock", gaps: landlockGaps, network: leavesNetworkOpen, start: startUnderLandlock}

// The first versions of Landlock that guard each thing.
const (
	abiTruncate = 3 // Before this one, any file could be emptied.
	abiScopes   = 6 // signals and abstract sockets
	abiSockets  = 9 // sockets that have a path
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// basicRights are all the rights up to the right to truncate.
	basicRights = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	// fileRights are the rights that a rule for a single file may have.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	makeDeviceRights = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

var harmlessDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

func landlockGaps(bool) []Gap {
	gaps := []Gap{gapNames, gapModes}
	if landlockABI() < abiSockets {
		gaps = append(gaps, gapControlSockets)
	}
	if landlockABI() < abiScopes {
		gaps = append(gaps, gapSignals, gapAbstractSockets)
	}
	return gaps
}

// landlockABI returns the kernel's version of Landlock, or 0 if it has none.
func landlockABI() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// startUnderLandlock restricts one thread, which starts the program and then ends. So the launcher
// stays outside, where the program can neither signal it nor read its variables.
func startUnderLandlock(cell *Cell, program []string, _ []*os.File) (*exec.Cmd, error) {
	if landlockABI() < abiTruncate {
		return nil, errors.New("this kernel has no Landlock, or one that is too old")
	}
	cmd := cell.command(program...)
	err := onThrowawayThread(func() error {
		if err := restrictToCell(cell); err != nil {
			return err
		}
		if err := dropCapabilities(); err != nil {
			return err
		}
		return cmd.Start()
	})
	return cmd, err
}

// dropCapabilities takes root's powers from the calling thread. With them, it could read any process's variables.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("give up capabilities: %w", err)
	}
	return nil
}

// onThrowawayThread runs a function on a thread that ends with it. That is never the main thread, which
// cannot end, and by which the kernel decides who may signal this process or read its variables.
func onThrowawayThread(run func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			result <- run()
			return
		}
		defer runtime.UnlockOSThread()
		result <- onThrowawayThread(run) // While this goroutine holds the main thread, the next gets another.
	}()
	return <-result
}

// scopes returns the guards on signals and abstract sockets, if this kernel has them.
func scopes() uint64 {
	if landlockABI() < abiScopes {
		return 0
	}
	return unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
}

// restrictScopes keeps the calling thread, and all that it starts, from the signals and abstract sockets of others.
func restrictScopes() error {
	if scopes() == 0 {
		return nil
	}
	rules, err := newRuleset(unix.LandlockRulesetAttr{Scoped: scopes()})
	if err != nil {
		return err
	}
	defer rules.close()
	return rules.enforce()
}

// restrictToCell does what restrictScopes does, and also keeps the thread to a cell's files.
func restrictToCell(cell *Cell) error {
	var guarded uint64 = basicRights
	if landlockABI() >= abiSockets {
		guarded |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	rules, err := newRuleset(unix.LandlockRulesetAttr{Handled_access_fs: guarded, Scoped: scopes()})
	if err != nil {
		return err
	}
	defer rules.close()
	for _, path := range slices.Concat([]string{"/proc"}, machineInfoPaths, cell.Read) {
		if err := rules.allow(path, readRights); err != nil {
			return err
		}
	}
	for _, path := range slices.Concat(harmlessDevices, cell.Write) {
		if err := rules.allow(path, guarded&^makeDeviceRights); err != nil {
			return err
		}
	}
	return rules.enforce()
}

// ruleset is the file descriptor of a set of Landlock's rules.
type ruleset uintptr

func newRuleset(guarded unix.LandlockRulesetAttr) (ruleset, error) {
	size := unsafe.Sizeof(guarded)
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&guarded)), size, 0)
	if errno != 0 {
		return 0, fmt.Errorf("make a Landlock ruleset: %w", errno)
	}
	return ruleset(fd), nil
}

func (r ruleset) close() { _ = unix.Close(int(r)) }

// allow grants rights on a file, or on all that is below a folder.
func (r ruleset) allow(path string, rights uint64) error {
	file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // What is not there needs no rule.
	}
	defer unix.Close(file)
	var stat unix.Stat_t
	err = unix.Fstat(file, &stat)
	if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	const call, kind = unix.SYS_LANDLOCK_ADD_RULE, unix.LANDLOCK_RULE_PATH_BENEATH
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(file)}
	_, _, errno := unix.Syscall6(call, uintptr(r), kind, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("allow %s: %w", path, errno)
	}
	return nil
}

// enforce puts the calling thread under the rules, for good.
func (r ruleset) enforce() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r), 0, 0)
	if errno != 0 {
		return fmt.Errorf("enforce a Landlock ruleset: %w", errno)
	}
	return nil
}
