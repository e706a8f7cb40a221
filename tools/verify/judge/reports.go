package judge

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawcrew/clawcrew/core/results"
)

// NoResultsAdvice tells a person how a project gets the result of each test.
const NoResultsAdvice = "To judge work test by test, have a check write JUnit XML, " +
	"and name its files in the project's results. " +
	"Go, pytest, unittest, node --test, Vitest, Jest, Mocha, AVA, Bun, RSpec, Cargo and nextest need nothing."

// maxReport is the largest file of results that is read.
const maxReport = 256 << 20

// reports has the runners that one command starts tell how each test came out, with no change to that command.
type reports struct {
	// dir is a new folder, in which the runners write the reports that we ask for.
	dir string
	// folder is where the command runs, and globs name the reports that it writes there by itself.
	folder string
	globs  []string
	// wrappers is the shell's folder of those.
	wrappers string
	// pytest takes the reports of the runs that our hook does not reach.
	pytest *inbox
}

func (s *Shell) newReports() (reports, error) {
	// A report that is there already is not this command's.
	if err := eachReport(s.folder, s.reportGlobs, (*os.Root).Remove); err != nil {
		return reports{}, err
	}
	dir, err := os.MkdirTemp(s.temp, "results-")
	if err != nil {
		return reports{}, err
	}
	r := reports{dir: dir, folder: s.folder, globs: s.reportGlobs, wrappers: s.wrappers}
	r.pytest, err = openInbox(filepath.Join(dir, pytestInbox))
	if err != nil {
		_ = os.RemoveAll(dir)
		return reports{}, err
	}
	if err := writeHooks(dir); err != nil {
		r.remove()
		return reports{}, err
	}
	return r, nil
}

func (r reports) remove() {
	r.pytest.close()
	_ = os.RemoveAll(r.dir) // It lies in a temporary folder.
}

// read adds what was written to what was printed. The project's own reports, if there are any, have all of that.
func (r reports) read(printed *results.Run) (*results.Run, error) {
	own := &results.Run{Packages: printed.Packages}
	err := eachReport(r.folder, r.globs, junitInto(own))
	if err != nil || len(own.Runners) > 0 {
		return own, err
	}
	if err := eachReport(r.dir, []string{"*.json"}, jestInto(printed, r.folder)); err != nil {
		return printed, err
	}
	if err := eachReport(r.dir, []string{"*.journal"}, journalInto(printed)); err != nil {
		return printed, err
	}
	// Whether Node has also printed these depends on its reporter.
	node := &results.Run{}
	if err := eachReport(r.dir, []string{"*.node-journal"}, journalInto(node)); err != nil {
		return printed, err
	}
	printed.Fill(node)
	if err := readJUnit(printed, bytes.NewReader(r.pytest.close())); err != nil {
		return printed, fmt.Errorf("pytest's report cannot be read: %w", err)
	}
	return printed, nil
}

func journalInto(run *results.Run) reportFunc {
	return func(root *os.Root, name string) error {
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return run.ReadJournal(io.LimitReader(file, maxReport))
	}
}

// reportFunc does something with one report in a folder.
type reportFunc func(root *os.Root, name string) error

func jestInto(run *results.Run, folder string) reportFunc {
	realFolder, _ := filepath.EvalSymlinks(folder) // Node gives real paths.
	return func(root *os.Root, name string) error {
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return run.ReadJest(io.LimitReader(file, maxReport), realFolder)
	}
}

// notXML matches the characters that runners copy from a test's output, and that XML forbids.
var notXML = regexp.MustCompile(
	`[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(0*([0-8]|1[124-9]|2\d|3[01])|x0*(?i:[0-8bcef]|1[0-9a-f]));`,
)

func junitInto(run *results.Run) reportFunc {
	return func(root *os.Root, name string) error {
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return readJUnit(run, file)
	}
}

func readJUnit(run *results.Run, report io.Reader) error {
	decoded := transform.NewReader(io.LimitReader(report, maxReport), unicode.BOMOverride(transform.Nop))
	content, err := io.ReadAll(decoded)
	if err != nil {
		return err
	}
	decoder := xml.NewDecoder(bytes.NewReader(notXML.ReplaceAll(content, nil)))
	decoder.CharsetReader = decodeCharset
	return run.ReadJUnit(decoder)
}

func decodeCharset(name string, input io.Reader) (io.Reader, error) {
	charset, _ := ianaindex.IANA.Encoding(name) // The decoder refuses an unknown one, unless it is UTF-8 after all.
	decodedByItsMark := strings.HasPrefix(strings.ToLower(name), "utf-16")
	if charset == nil || decodedByItsMark {
		return input, nil
	}
	return charset.NewDecoder().Reader(input), nil
}

// eachReport visits the plain files that some globs name.
// It follows no link out of the folder, which a change's code has written to.
func eachReport(folder string, globs []string, do reportFunc) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	visit := func(name string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() {
			return nil
		}
		if err := do(root, name); err != nil {
			return fmt.Errorf("the test report %s cannot be read: %w", name, err)
		}
		return nil
	}
	for _, glob := range globs {
		pattern := strings.TrimPrefix(filepath.ToSlash(filepath.Clean(glob)), "/")
		if err := doublestar.GlobWalk(root.FS(), pattern, visit, doublestar.WithNoFollow()); err != nil {
			return err
		}
	}
	return nil
}
