package local

import (
	"errors"
	"os"
	"syscall"
)

// leastRoom is about what one write to the ledger takes.
const leastRoom = 64 << 10

// Full reports whether the folder's disk is full, or its owner over quota. Only a write can show the second.
func (d Dir) Full() bool {
	probe := d.Path("room.tmp")
	err := os.WriteFile(probe, make([]byte, leastRoom), 0o600)
	_ = os.Remove(probe) // One that stays is overwritten the next time.
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
