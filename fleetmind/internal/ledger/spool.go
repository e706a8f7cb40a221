package ledger

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/text"
)

// batchBytes keeps a batch under the 4 MB of a DynamoDB transaction.
const batchBytes = 2 << 20

// spool keeps checked records on disk until they are written, so that an import's memory does not follow its size.
type spool struct {
	file *os.File
	// unlinked says that the file has no name, and so goes even if the process is killed.
	unlinked               bool
	size                   int64
	plans, tasks, receipts []span
}

// span is the place of one record in the spool's file.
type span struct{ offset, length int64 }

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "fleetmind-import-*")
	if err != nil {
		return nil, err
	}
	err = os.Remove(file.Name()) // Windows cannot while the file is open.
	return &spool{file: file, unlinked: err == nil}, nil
}

func (s *spool) close() {
	s.file.Close()
	if !s.unlinked {
		os.Remove(s.file.Name())
	}
}

func (s *spool) add(record backup.Line) error {
	written, err := s.file.Write(text.JSON(record, ""))
	if err != nil {
		return err
	}
	place := span{offset: s.size, length: int64(written)}
	s.size += place.length
	switch {
	case record.Task != nil:
		s.tasks = append(s.tasks, place)
	case record.Plan != nil:
		s.plans = append(s.plans, place)
	default:
		s.receipts = append(s.receipts, place)
	}
	return nil
}

// inWritingOrder puts each record before those that name it, or a running service would miss it. An export has the
// newest first.
func (s *spool) inWritingOrder() []span {
	spans := slices.Concat(s.tasks, s.plans)
	slices.Reverse(spans) // the oldest plan first, and the newest task last
	return append(spans, s.receipts...)
}

// batch reads as many of the first records as make one write.
func (s *spool) batch(spans []span) ([]backup.Line, error) {
	var batch []backup.Line
	var size int64
	for _, place := range spans[:min(len(spans), maxWrite)] {
		size += place.length
		if size > batchBytes && len(batch) > 0 {
			break
		}
		data := make([]byte, place.length)
		if _, err := s.file.ReadAt(data, place.offset); err != nil {
			return nil, err
		}
		var record backup.Line
		if err := json.Unmarshal(data, &record); err != nil {
			return nil, err
		}
		batch = append(batch, record)
	}
	return batch, nil
}
