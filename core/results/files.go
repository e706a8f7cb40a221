package results

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// ReadJUnit adds the tests of a report in JUnit XML, as pytest and most other runners can write one.
func (r *Run) ReadJUnit(report *xml.Decoder) error {
	var suite string
	for {
		token, err := report.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start, _ := token.(xml.StartElement)
		switch start.Name.Local {
		case "testsuites", "testsuite":
			r.saw(JUnit)
			for _, attribute := range start.Attr {
				if attribute.Name.Local == "name" {
					suite = attribute.Value
				}
			}
		case "testcase":
			var c junitCase
			if err := report.DecodeElement(&c, &start); err != nil {
				return err
			}
			c.addTo(r, suite)
		}
	}
}

type junitCase struct {
	Class  string `xml:"classname,attr"`
	Name   string `xml:"name,attr"`
	Status string `xml:"status,attr"`

	Failure *struct{} `xml:"failure"`
	Skipped *struct{} `xml:"skipped"`
	Error   *struct {
		Message string `xml:"message,attr"`
	} `xml:"error"`
}

func (c *junitCase) addTo(r *Run, suite string) {
	if c.Class != "" {
		suite = c.Class
	}
	switch {
	case c.Error != nil && c.Error.Message == "collection failure": // It stands for a file that pytest could not load.
	case c.Failure != nil || c.Error != nil:
		r.add(Failed, suite, c.Name)
	case c.Skipped != nil || c.Status == "notrun" || c.Status == "disabled":
		r.add(Skipped, suite, c.Name)
	default:
		r.add(Passed, suite, c.Name)
	}
}

// ReadJest adds the tests of the JSON report that Jest and Vitest write, for a run in a folder.
func (r *Run) ReadJest(report io.Reader, folder string) error {
	var read struct {
		TestResults []struct {
			Name             string
			AssertionResults []struct {
				AncestorTitles []string
				Title, Status  string
				// Failing marks one of Jest's that is expected to fail.
				Failing bool
			}
		}
	}
	if err := json.NewDecoder(report).Decode(&read); err != nil {
		return err
	}
	r.saw(Jest)
	for _, file := range read.TestResults {
		for _, test := range file.AssertionResults {
			status := Skipped
			if test.Status == "failed" {
				status = Failed
			} else if test.Status == "passed" && !test.Failing {
				status = Passed
			}
			r.add(
				status,
				append(
					append([]string{strings.TrimPrefix(file.Name, folder+"/")}, test.AncestorTitles...),
					test.Title,
				)...)
		}
	}
	return nil
}
