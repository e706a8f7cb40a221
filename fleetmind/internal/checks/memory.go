package checks

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
)

// The store keeps the results of the last few trees that passed, and a list of flaky tests. All can be found out again.
const (
	memoryVersion = 1
	keptResults   = 32
	keptFlaky     = 500
)

type remembered[T any] struct {
	Version int `json:"version"`
	Content T   `json:"content"`
}

func recall[T any](file string) (content T) {
	var r remembered[T]
	if text, err := os.ReadFile(file); err != nil || json.Unmarshal(text, &r) != nil || r.Version != memoryVersion {
		return content
	}
	return r.Content
}

func remember[T any](file string, content T) error {
	return cmp.Or(
		os.MkdirAll(filepath.Dir(file), 0o700),
		atomic.WriteFile(file, bytes.NewReader(text.JSON(remembered[T]{memoryVersion, content}, ""))),
	)
}

// resultsDigest names all that decides the results of a tree.
func (p *Project) resultsDigest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(text.JSON([]any{p.Setup, p.Checks, p.Results, p.Path}, "")))
}

func (p *Project) resultsFile(ctx context.Context, commit string) (string, error) {
	tree, err := p.TreeOf(ctx, commit)
	return p.Note("results", p.resultsDigest()+"-"+tree+".json"), err
}

// knownResults returns those of a commit's files and when they passed, or nil.
func (p *Project) knownResults(ctx context.Context, commit string) (*results.Run, time.Time) {
	file, _ := p.resultsFile(ctx, commit) // Then there is no such file.
	info, err := os.Stat(file)
	if err != nil {
		return nil, time.Time{}
	}
	return recall[*results.Run](file), info.ModTime()
}

func (p *Project) keepResults(ctx context.Context, commit string, r *results.Run) error {
	file, err := p.resultsFile(ctx, commit)
	if err != nil {
		return err
	}
	for _, old := range slices.Backward(p.resultsFiles("")) {
		if len(p.resultsFiles("")) < keptResults+2*p.Width() || os.Remove(old) != nil {
			break
		}
	}
	return remember(file, r)
}

// resultsFiles lists those whose names start so, the newest first.
func (p *Project) resultsFiles(prefix string) []string {
	entries, _ := os.ReadDir(p.Note("results")) // There is none before the first check.
	written := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), prefix) &&
			strings.HasSuffix(entry.Name(), ".json") {
			written[p.Note("results", entry.Name())] = info.ModTime()
		}
	}
	return slices.SortedFunc(maps.Keys(written), func(a, b string) int { return written[b].Compare(written[a]) })
}

// LatestResults returns those of the last run of these checks that passed, or nil.
func (p *Project) LatestResults() *results.Run {
	if files := p.resultsFiles(p.resultsDigest()); len(files) > 0 {
		return recall[*results.Run](files[0])
	}
	return nil
}

// Flaky returns the tests, or checks, that have failed and then passed on the same files, with how often.
func (p *Project) Flaky() map[string]int { return recall[map[string]int](p.Note("flaky.json")) }

// noteFlaky adds to that list, and returns those that are new to it.
func (p *Project) noteFlaky(names []string) (added []string, err error) {
	p.shared().listing.Lock()
	defer p.shared().listing.Unlock()
	list := map[string]int{}
	maps.Copy(list, p.Flaky())
	for _, name := range names {
		if list[name] == 0 {
			added = append(added, name)
		}
		if list[name] > 0 || len(list) < keptFlaky {
			list[name]++
		}
	}
	return added, remember(p.Note("flaky.json"), list)
}
