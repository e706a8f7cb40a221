package backup

import (
	"fmt"

	"github.com/clawcrew/clawcrew/core/text"
)

// firstWithEnd is the first version whose exports have a last line.
const firstWithEnd = 4

// End is the last line of an export, by which an import knows that no line is missing.
type End struct {
	Records int `json:"records"`
	// Incomplete marks an export that could not read all of its ledger.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Count compares the records of a file with what its last line promises. Several exports may be joined in one file.
type Count struct {
	records, promised int
	ended             bool
}

// Add counts a line.
func (c *Count) Add(line Line) {
	switch {
	case line.End != nil:
		c.promised += line.End.Records
		c.ended = true
	case line.Version >= firstWithEnd:
		c.records++
	}
}

// Check refuses a file that has lost lines, or gained some.
func (c *Count) Check() error {
	if c.records == c.promised {
		return nil
	}
	problem := "the export is cut short: its last line, which has the count of its records, is missing"
	if c.ended {
		const format = "the export's last line counts %s, and the file has %d"
		problem = fmt.Sprintf(format, text.Count(c.promised, "record"), c.records)
	}
	end := text.JSON(Line{Version: Version, End: &End{Records: c.records}}, "")
	return fmt.Errorf("%s; get a whole copy, or to import what is there, make its last line %s", problem, end)
}
