//go:build unix

package gitea

import "syscall"

// credential is the user that Gitea runs as, or nil for our own.
func credential() *syscall.Credential {
	if asRoot() {
		return &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return nil
}
