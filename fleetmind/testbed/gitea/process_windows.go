package gitea

import "syscall"

func processAttributes() *syscall.SysProcAttr { return nil }
