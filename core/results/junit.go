package results

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
)

// ReadJUnit adds the tests of a report in JUnit XML, as pytest and most other runners can write one.
func (r *Run) ReadJUnit(report *xml.Decoder) error {
	var suite string
	for {
		token, err := report.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		element, _ := token.(xml.StartElement)
		switch element.Name.Local {
		case "testsuites", "testsuite":
			r.saw(JUnit)
			suite = nameOf(element, suite)
		case "testcase":
			var test junitCase
			if err := report.DecodeElement(&test, &element); err != nil {
				return err
			}
			test.addTo(r, suite)
		}
	}
}

// nameOf returns an element's name attribute, or the fallback if it has none.
func nameOf(element xml.StartElement, fallback string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == "name" {
			return attribute.Value
		}
	}
	return fallback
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
	// This is how pytest reports a file that it could not load, which is no test.
	if c.Error != nil && c.Error.Message == "collection failure" {
		return
	}
	r.add(c.status(), cmp.Or(c.Class, suite), c.Name)
}

func (c *junitCase) status() Status {
	switch {
	case c.Failure != nil, c.Error != nil:
		return Failed
	case c.Skipped != nil, c.Status == "notrun", c.Status == "disabled":
		return Skipped
	}
	return Passed
}
