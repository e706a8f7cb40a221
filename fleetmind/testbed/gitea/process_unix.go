//go:build unix && !linux

package gitea

import "syscall"

func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Credential: credential()} }
