package results

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
)

// jestReport is the JSON that Jest and Vitest write.
type jestReport struct {
	TestResults []struct {
		// Name is the absolute path of a test file.
		Name             string
		AssertionResults []jestTest
	}
}

type jestTest struct {
	AncestorTitles []string
	Title, Status  string
	// Failing marks a test that is expected to fail.
	Failing bool
}

func (t jestTest) status() Status {
	switch {
	case t.Status == "failed":
		return Failed
	case t.Status == "passed" && !t.Failing:
		return Passed
	}
	return Skipped
}

// ReadJest adds the tests of the JSON report that Jest and Vitest write, for a run in a folder.
func (r *Run) ReadJest(report io.Reader, folder string) error {
	var decoded jestReport
	if err := json.NewDecoder(report).Decode(&decoded); err != nil {
		return err
	}
	r.saw(Jest)
	for _, file := range decoded.TestResults {
		path := strings.TrimPrefix(file.Name, folder+"/")
		for _, test := range file.AssertionResults {
			name := slices.Concat([]string{path}, test.AncestorTitles, []string{test.Title})
			r.add(test.status(), name...)
		}
	}
	return nil
}
