// Package presetfs finds the preset files on disk, and reads again only those that changed.
package presetfs

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/spawnagent/internal/presetfile"
)

const (
	maxSize = 1 << 20
	// settled is how old a file must be before its times prove it unchanged.
	// Some file systems keep them only to two seconds.
	settled = 2 * time.Second
	// spareRoots bounds the folders that are remembered for other sessions, which come and go.
	spareRoots = 256
)

// Library reads tiers. Its zero value is ready, and safe for concurrent use.
type Library struct {
	mu sync.Mutex
	// seen holds the last reading of each file, by root and then by path.
	seen map[string]map[string]reading
}

// reading is a parsed file. Prompts are left on disk until one is needed.
type reading struct {
	file *preset.File
	// info is nil while the file is too new for it to prove anything.
	info fs.FileInfo
	sum  uint64
}

var seed = maphash.MakeSeed()

// Catalog merges the tiers as they are on disk now.
func (l *Library) Catalog(roots ...Root) *preset.Catalog {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen == nil || len(l.seen) > len(roots)+spareRoots {
		l.seen = map[string]map[string]reading{}
	}
	tiers := make([]preset.Tier, len(roots))
	for i, root := range roots {
		found, unread := walk(root.Dir)
		if root.Err != nil {
			unread = append(unread, failure(root.Dir, root.Err))
		}
		tiers[i] = preset.Tier{Name: root.Tier, Unread: unread, Files: make([]*preset.File, 0, len(found))}
		now := make(map[string]reading, len(found))
		for j, read := range refreshAll(found, l.seen[root.Dir]) {
			now[found[j]] = read
			if read.file != nil {
				tiers[i].Files = append(tiers[i].Files, read.file)
			}
		}
		if l.seen[root.Dir] = now; len(now) == 0 {
			delete(l.seen, root.Dir)
		}
	}
	return preset.Merge(tiers...)
}

// refreshAll shares the files among the processors.
func refreshAll(paths []string, last map[string]reading) []reading {
	readings := make([]reading, len(paths))
	workers := min(runtime.GOMAXPROCS(0), 1+len(paths)/100)
	var group sync.WaitGroup
	for first := range workers {
		group.Go(func() {
			for i := first; i < len(paths); i += workers {
				readings[i] = refresh(paths[i], last[paths[i]])
			}
		})
	}
	group.Wait()
	return readings
}

func refresh(path string, last reading) reading {
	info, err := os.Stat(path)
	if err != nil {
		return reading{file: unreadable(path, err)}
	}
	// Sys holds the inode and the change time, which a copy cannot set back.
	if last.info != nil && reflect.DeepEqual(last.info.Sys(), info.Sys()) {
		return last
	}
	young := time.Since(info.ModTime()).Abs() < settled
	data, err := read(path, info)
	if err != nil {
		return reading{file: unreadable(path, err)}
	}
	fresh := reading{last.file, info, maphash.Bytes(seed, data)}
	if fresh.sum != last.sum {
		fresh.file, _ = presetfile.Parse(path, data)
	}
	if young {
		fresh.info = nil
	}
	return fresh
}

// Load finds a preset with its prompt, both from one reading of the file.
func (l *Library) Load(name string, roots ...Root) (entry *preset.Entry, prompt string, err error) {
	if entry, err = l.Catalog(roots...).Find(name); err != nil {
		return nil, "", err
	}
	info, err := os.Stat(entry.Path)
	if err != nil {
		return nil, "", err
	}
	data, err := read(entry.Path, info)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", entry.Path, err)
	}
	file, prompt := presetfile.Parse(entry.Path, data)
	if !reflect.DeepEqual(file, entry.File) {
		return nil, "", fmt.Errorf("%s changed while it was being read; try again", entry.Path)
	}
	return entry, prompt, nil
}

func read(path string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() {
		return nil, errors.New("this is a pipe, a socket or a device, not a regular file")
	}
	if info.Size() > maxSize {
		return nil, errors.New("the file is over the limit of 1 MiB")
	}
	// Without the flag, a pipe that has just taken the file's place would block the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// unreadable is nil for a file that would be no preset in any case.
func unreadable(path string, err error) *preset.File {
	if presetfile.FormatOf(path) == presetfile.Unsupported {
		return nil
	}
	return broken(path, err)
}

func broken(path string, err error) *preset.File {
	file := presetfile.Blank(path)
	file.Problems = []preset.Problem{failure(path, err)}
	return file
}

func failure(path string, err error) preset.Problem {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot be read: %w", onPath.Err)
	}
	return preset.Problem{File: path, Line: 1, Severity: preset.Error, Message: err.Error()}
}

// Inspect reads a file or a folder that someone has named, as a tier of its own.
// Unlike a tier's folder, it must exist.
func Inspect(path string) *preset.Catalog {
	if _, err := os.Stat(path); err != nil {
		return preset.Merge(preset.Tier{Files: []*preset.File{broken(path, err)}})
	}
	return new(Library).Catalog(Root{Dir: path})
}
