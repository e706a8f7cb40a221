package gateway

import "syscall"

// dieWithParent keeps a test that crashes from leaving its gateway running.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
