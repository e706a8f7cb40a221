package checks

import (
	"bytes"
	"cmp"
	_ "embed"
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

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/results"
)

//go:embed report.cjs
var preload []byte

// maxReport is the largest file of results that is read.
const maxReport = 256 << 20

// reports has the runners that one command starts tell how each test came out, with no change to that command.
type reports struct {
	// dir is where they write. It is a new one, which the command may use.
	dir, folder string
	globs       []string
}

func (s *Shell) newReports() (r reports, err error) {
	r = reports{folder: s.folder, globs: s.results}
	if r.dir, err = os.MkdirTemp(s.temp, "results-"); err != nil {
		return r, err
	}
	// A report that is there already is not this command's.
	err = eachReport(r.folder, r.globs, func(root *os.Root, name string) error { return root.Remove(name) })
	return r, cmp.Or(err, os.WriteFile(filepath.Join(r.dir, "report.cjs"), preload, 0o600))
}

// prelude is the shell's lines that ask for them. A project that names its own reports keeps its runners' settings.
func (r reports) prelude() string {
	options := map[string]string{"GOFLAGS": "-test.v"}
	if len(r.globs) == 0 {
		options["PYTEST_ADDOPTS"] = fmt.Sprintf("--junitxml=%q", filepath.Join(r.dir, "pytest.xml"))
		options["NODE_OPTIONS"] = fmt.Sprintf("--require %q", filepath.Join(r.dir, "report.cjs"))
	}
	var lines strings.Builder
	for name, value := range options {
		fmt.Fprintf(&lines, `export %s="${%[1]s:+$%[1]s }"%s; `, name, confinement.Quote(value))
	}
	return lines.String()
}

// read adds what was written to what was printed. The project's own reports, if there are any, have all of that.
func (r reports) read(printed *results.Run) (*results.Run, error) {
	own := &results.Run{}
	if err := eachReport(r.folder, r.globs, r.into(own)); err != nil || len(own.Runners) > 0 {
		return own, err
	}
	return printed, eachReport(r.dir, []string{"*.{xml,json}"}, r.into(printed))
}

// notXML matches the characters that runners copy from a test's output, and that XML forbids.
var notXML = regexp.MustCompile(
	`[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(0*([0-8]|1[124-9]|2\d|3[01])|x0*(?i:[0-8bcef]|1[0-9a-f]));`,
)

func (r reports) into(run *results.Run) func(*os.Root, string) error {
	return func(root *os.Root, name string) error {
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if root.Name() == r.dir && strings.HasSuffix(name, ".json") {
			folder, _ := filepath.EvalSymlinks(r.folder) // Node gives real paths.
			return run.ReadJest(io.LimitReader(file, maxReport), folder)
		}
		text, err := io.ReadAll(
			transform.NewReader(io.LimitReader(file, maxReport), unicode.BOMOverride(transform.Nop)),
		)
		decoder := xml.NewDecoder(bytes.NewReader(notXML.ReplaceAll(text, nil)))
		decoder.CharsetReader = decodeCharset
		return cmp.Or(err, run.ReadJUnit(decoder))
	}
}

func decodeCharset(name string, input io.Reader) (io.Reader, error) {
	charset, err := ianaindex.IANA.Encoding(name)
	if err != nil || charset == nil ||
		strings.HasPrefix(strings.ToLower(name), "utf-16") { // Its byte order mark has been heeded.
		return input, nil //nolint:nilerr // What is not UTF-8 after all is refused as that.
	}
	return charset.NewDecoder().Reader(input), nil
}

// eachReport follows no link out of a folder that a worker's code has written to.
func eachReport(folder string, globs []string, do func(root *os.Root, name string) error) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, glob := range globs {
		err = cmp.Or(
			err,
			doublestar.GlobWalk(
				root.FS(),
				strings.TrimPrefix(filepath.ToSlash(filepath.Clean(glob)), "/"),
				func(name string, entry fs.DirEntry) error {
					if !entry.Type().IsRegular() {
						return nil
					} else if err := do(root, name); err != nil {
						return fmt.Errorf("the test report %s cannot be read: %w", name, err)
					}
					return nil
				},
				doublestar.WithNoFollow(),
			),
		)
	}
	return err
}

// NoResultsAdvice tells a person how a project gets the result of each test.
const NoResultsAdvice = "To judge work test by test, have a check write JUnit XML, and name its files in the project's results. " +
	"Go, pytest, node --test, Vitest, Jest and Cargo need nothing."
