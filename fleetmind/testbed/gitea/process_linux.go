package gitea

import "syscall"

// processAttributes also ends Gitea when a test is killed or panics.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: credential(), Pdeathsig: syscall.SIGKILL}
}
