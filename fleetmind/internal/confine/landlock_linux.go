package confine

import (
	"cmp"
	"errors"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// landlock needs no program and no privilege, only Linux 6.2 or later.
var landlock = Mechanism{Name: "Landlock", start: startUnderLandlock, Gaps: func() []string {
	gaps := []string{"see the names of files and processes outside, and change the modes and times of the user's files"}
	if landlockABI() < abiSockets {
		gaps = append(gaps, "connect to the machine's control sockets, such as Docker's or systemd's")
	}
	if landlockABI() < abiScopes {
		gaps = append(gaps, "signal the user's other processes")
	}
	return gaps
}}

// The versions of Landlock that first guard something. Before the first of these, any file could be emptied.
const (
	abiTruncate = 3
	abiScopes   = 6
	abiSockets  = 9
)

const (
	mayRead = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// mayAll is every right up to that of truncating.
	mayAll = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	// onFiles are the rights that a rule for a single file may have.
	onFiles = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	makeDevices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

func landlockABI() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// startUnderLandlock restricts one thread, which starts the program and then ends. So the launcher
// stays outside, where the program can neither signal it nor read the gateway's variables from it.
func startUnderLandlock(c *Cell, program []string) (*exec.Cmd, error) {
	if landlockABI() < abiTruncate {
		return nil, errors.New("this kernel has no Landlock, or one that is too old")
	}
	cmd, started := c.command(program...), make(chan error)
	go func() {
		runtime.LockOSThread()
		err := restrictThread(c)
		if err == nil {
			err = cmd.Start()
		}
		started <- err
	}()
	return cmd, <-started
}

// restrictThread keeps the calling thread, and all that it starts, from the signals and abstract sockets of others.
// With a cell, it also keeps it to that cell's files.
func restrictThread(c *Cell) error {
	var handled unix.LandlockRulesetAttr
	abi := landlockABI()
	if abi >= abiScopes {
		handled.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	switch {
	case c != nil && abi >= abiSockets:
		handled.Handled_access_fs = mayAll | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	case c != nil:
		handled.Handled_access_fs = mayAll
	case handled.Scoped == 0:
		return nil
	}
	ruleset, _, errno := unix.Syscall(
		unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&handled)),
		unsafe.Sizeof(handled),
		0,
	)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	var err error
	if c != nil {
		err = cmp.Or(
			allow(ruleset, mayRead, append([]string{"/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup"}, c.Read...)),
			allow(
				ruleset,
				handled.Handled_access_fs&^makeDevices,
				append([]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}, c.Write...),
			),
		)
	}
	if err = cmp.Or(err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allow(ruleset uintptr, rights uint64, paths []string) error {
	for _, path := range paths {
		file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			continue // What is not there needs no rule.
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(file)}
		var stat unix.Stat_t
		if unix.Fstat(file, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			rule.Allowed_access &= onFiles
		}
		_, _, errno := unix.Syscall6(
			unix.SYS_LANDLOCK_ADD_RULE,
			ruleset,
			unix.LANDLOCK_RULE_PATH_BENEATH,
			uintptr(unsafe.Pointer(&rule)),
			0,
			0,
			0,
		)
		if _ = unix.Close(file); errno != 0 {
			return errno
		}
	}
	return nil
}
