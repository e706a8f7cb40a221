package sqlite

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// manyMatches is where a walk through the newest tasks becomes cheaper than a visit to each match.
const manyMatches = 1000

// wordsStep enters a task's words under its rowid, which a snapshot keeps.
func wordsStep(t *task.Task) step {
	words := strings.Join(append(ledger.Words(ledger.SearchText(t)), projectWord(t.Project)), " ")
	return step{query: "INSERT OR REPLACE INTO words (rowid, text) VALUES ((SELECT rowid FROM tasks WHERE id = ?), ?)", args: []any{t.ID, words}}
}

// projectWord stands for a project in the index of words. No word of a text starts with its sign.
func projectWord(project string) string { return fmt.Sprintf("§%.8x", sha256.Sum256([]byte(project))) }

// Search asks the index of words.
func (s *Store) Search(ctx context.Context, project string, words []string, page ledger.Page) (iter.Seq2[task.Task, error], int, error) {
	for _, behind := range []string{unstaged, reworded} {
		if err := s.catchUp(ctx, behind); err != nil {
			return nil, 0, err
		}
	}
	rows, err := s.matches(ctx, project, words)
	total := len(rows)
	if total > manyMatches {
		rows, err = s.newest(ctx, rows, page)
		page.Offset = 0
	}
	const query = "SELECT rowid AS n, changed FROM tasks WHERE rowid IN (SELECT value FROM json_each(?)) ORDER BY changed DESC, id DESC"
	return s.page(ctx, query, []any{string(task.JSON(rows, ""))}, page), total, err
}

// matches returns the rowids of the tasks that have the words, in order.
func (s *Store) matches(ctx context.Context, project string, words []string) (rows []int64, err error) {
	if len(words) == 0 {
		return nil, nil
	}
	var terms []string
	for _, word := range words {
		term := `"` + word + `"` // A word holds no quotes.
		if ledger.IsPrefix(word) {
			term += "*"
		}
		terms = append(terms, term)
	}
	if project != "" {
		terms = append(terms, `"`+projectWord(project)+`"`)
	}
	var unread error
	err = s.each(ctx, "SELECT '', json_group_array(rowid) FROM words(?)", []any{strings.Join(terms, " ")}, func(_ string, list []byte) bool {
		unread = json.Unmarshal(list, &rows)
		return false
	})
	slices.Sort(rows)
	return rows, errors.Join(err, unread)
}

// newest returns one page of some sorted rowids, by last change.
func (s *Store) newest(ctx context.Context, rows []int64, page ledger.Page) (found []int64, err error) {
	query, args := union("SELECT rowid, changed"+inStage, task.Stages(), nil)
	err = s.each(ctx, query+" ORDER BY changed DESC", args, func(key string, _ []byte) bool {
		row, _ := strconv.ParseInt(key, 10, 64) // It is a rowid.
		if _, matches := slices.BinarySearch(rows, row); matches {
			found = append(found, row)
		}
		return len(found) < page.Offset+page.Limit
	})
	return found[min(page.Offset, len(found)):], err
}
