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
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// manyMatches is where a walk through the newest tasks becomes cheaper than a visit to each match.
const manyMatches = 1000

// wordsStep enters a task's words under its rowid, which a snapshot keeps.
func wordsStep(t *task.Task) step {
	words := ledger.Words(ledger.SearchText(t))
	words = append(words, scopeWords(ledger.Scope{Project: t.Project, Worker: t.Worker})...)
	return step{
		query: "INSERT OR REPLACE INTO words (rowid, text) VALUES ((SELECT rowid FROM tasks WHERE id = ?), ?)",
		args:  []any{t.ID, strings.Join(words, " ")},
	}
}

// scopeWords stand for a project and a worker in the index of words. No word of a text starts with their signs.
func scopeWords(in ledger.Scope) (words []string) {
	if in.Project != "" {
		words = append(words, fmt.Sprintf("§%.8x", sha256.Sum256([]byte(in.Project))))
	}
	if in.Worker != "" {
		words = append(words, fmt.Sprintf("¶%.8x", sha256.Sum256([]byte(in.Worker))))
	}
	return words
}

// Search asks the index of words.
func (s *Store) Search(
	ctx context.Context,
	q ledger.Selection,
	words []string,
	page ledger.Page,
) (iter.Seq2[task.Task, error], int, error) {
	for _, behind := range []string{unstaged, reworded} {
		if err := s.catchUp(ctx, behind); err != nil {
			return nil, 0, err
		}
	}
	rows, err := s.matches(ctx, q.Scope, words)
	if err != nil {
		return nil, 0, err
	}
	total := len(rows)
	narrowed := q.Stage != "" || q.Needs != nil
	switch {
	case total > 0 && narrowed: // The index of words knows neither stages nor needs, so the whole list is walked.
		rows, err = s.among(ctx, q, rows, total)
		total = len(rows)
	case total > manyMatches:
		rows, err = s.among(ctx, q, rows, page.Offset+page.Limit)
	default:
		return s.page(ctx, q, byRowid, jsonList(rows), page), total, nil
	}
	if err != nil {
		return nil, 0, err
	}
	start, end := page.Bounds(len(rows))
	return s.page(ctx, q, byRowid, jsonList(rows[start:end]), ledger.Page{Limit: page.Limit}), total, nil
}

const byRowid = `SELECT rowid AS n, changed FROM tasks WHERE rowid IN (SELECT value FROM json_each(?))
	ORDER BY changed DESC, id DESC`

// jsonList returns rowids as the argument of byRowid.
func jsonList(rows []int64) []any { return []any{string(text.JSON(rows, ""))} }

// matches returns the rowids of the tasks that have the words, in order.
func (s *Store) matches(ctx context.Context, in ledger.Scope, words []string) (rows []int64, err error) {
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
	for _, word := range scopeWords(in) {
		terms = append(terms, `"`+word+`"`)
	}
	const query = "SELECT '', json_group_array(rowid) FROM words(?)"
	var decodeErr error
	err = s.each(ctx, query, []any{strings.Join(terms, " ")}, func(_ string, list []byte) bool {
		decodeErr = json.Unmarshal(list, &rows)
		return false
	})
	slices.Sort(rows)
	return rows, errors.Join(err, decodeErr)
}

// among returns the first few rowids of a selection that are among some sorted ones.
func (s *Store) among(ctx context.Context, q ledger.Selection, rows []int64, few int) (found []int64, err error) {
	query, args := listed(q)
	err = s.each(ctx, query, args, func(key string, _ []byte) bool {
		row, _ := strconv.ParseInt(key, 10, 64) // It is a rowid.
		if _, matches := slices.BinarySearch(rows, row); matches {
			found = append(found, row)
		}
		return len(found) < few
	})
	return found, err
}
