package sqlite

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Fault is something wrong with the ledger's file or its disk.
type Fault struct {
	Problem, Fix string
	// Damaged says that records may be lost.
	Damaged bool
}

func (f *Fault) Error() string { return f.Problem + "; " + f.Fix }

// damage is a sign that a file is not as SQLite left it.
type damage string

func (d damage) Error() string { return string(d) }

// code returns SQLite's extended result code, or 0.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

// primaryCode returns SQLite's result code without its extension, or 0.
func primaryCode(err error) int { return code(err) & 0xff }

func busy(err error) bool { return primaryCode(err) == codes.SQLITE_BUSY }

func unwritable(err error) bool {
	bySQLite := primaryCode(err) == codes.SQLITE_READONLY || primaryCode(err) == codes.SQLITE_CANTOPEN
	return bySQLite || errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EROFS)
}

func damaged(err error) bool {
	if _, found := errors.AsType[damage](err); found {
		return true
	}
	noDatabase := code(err) == codes.SQLITE_NOTADB || code(err) == codes.SQLITE_IOERR_SHORT_READ
	return noDatabase || primaryCode(err) == codes.SQLITE_CORRUPT
}

// full reports whether an error may come from a full disk. Of a quota, SQLite says only that a write failed.
func full(err error) bool {
	switch code(err) {
	case codes.SQLITE_FULL,
		codes.SQLITE_IOERR_WRITE,
		codes.SQLITE_IOERR_SHMSIZE,
		codes.SQLITE_IOERR_SHMOPEN,
		codes.SQLITE_IOERR_TRUNCATE:
		return true
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// explain makes a Fault of an error that has a known way out.
func (s *Store) explain(err error) error {
	var problem, fix string
	switch {
	case err == nil:
		return nil
	case damaged(err) && len(s.Snapshots()) > 0:
		problem = "is damaged"
		fix = "stop the gateway and run `openclaw fleetmind ledger restore`, which keeps the damaged file"
	case damaged(err):
		problem = "is damaged"
		fix = "there is no snapshot, so stop the gateway, move the file away, " +
			"and run `openclaw fleetmind task import` on an export"
	case full(err):
		problem = "cannot be written, because its disk is full or over quota"
		fix = "free some space on that disk"
	case unwritable(err):
		problem = "cannot be written"
		fix = "let the gateway's user write to it and to its folder"
	case primaryCode(err) == codes.SQLITE_IOERR:
		problem = "is on a disk that fails"
		fix = "check that disk, and that it has free space"
	default:
		return err
	}
	path, _ := s.File()
	return &Fault{Problem: fmt.Sprintf("the ledger %s %s (%v)", path, problem, err), Fix: fix, Damaged: damaged(err)}
}
