package board_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/proof"
)

// manyFiles returns n files of so many lines each.
func manyFiles(n, lines int) map[string]string {
	files := map[string]string{}
	for i := range n {
		name := fmt.Sprintf("pkg/file%03d.go", i)
		for line := range lines {
			files[name] += fmt.Sprintf("\tsum += weights[%d] * inputs[%d] // of file %d\n", line, line, i)
		}
	}
	return files
}

func (p page) files(diff string) []string { return p.part(diff + "-files").all(`<code>(.*?)</code>`) }

// file returns the part of a diff that a path has.
func (p page) file(diff, path string) page {
	return p.part(p.part(diff + "-files").all(`href="#([\w-]+)"><code>` + path + `<`)[0])
}

func TestNoFileCrowdsOutAFlaggedOneAndEachCanBeOpened(t *testing.T) {
	f := empty(t)
	id, files := f.inRepo("0000000a"), manyFiles(30, 200)
	files["a.lock"], files["big.txt"], files["z.sh"] = strings.Repeat(
		"pinned\n",
		200_000,
	), strings.Repeat(
		"words\n",
		5000,
	)+"the end\n", "deploy --now\n"
	f.prove(id, "", files, func(p *proof.Proof) {
		p.Flags = []proof.Flag{{Path: "a.lock", Reason: "is a lock file"}, {Path: "z.sh", Reason: "is protected"}}
	})
	review := f.get("/?task="+id, 200)
	f.says(review.part("diff-files"), "a.lock +200,000 −0 is a lock file generated", "big.txt +5,001 −0 large")
	f.same(
		"totals",
		review.part("diff").all(`(?s)<span>(\d+ files), <span class="faint">(?:.*?)<`),
		[]string{"33 files"},
	)
	f.same("order", review.files("diff")[:4], []string{"z.sh", "a.lock", "big.txt", "pkg/file000.go"})
	f.says(review.file("diff", "z.sh"), "+deploy --now")
	var source string
	for path, words := range map[string]string{"a.lock": "more lines", "big.txt": "+the end", "pkg/file029.go": "inputs[199] // of file 29"} {
		source = review.file("diff", path).all(`data-source="(.*?)"`)[0]
		f.says(f.get(source, 200), words)
	}
	f.get(strings.Replace(source, "path=", "path=no", 1), 400)
	f.prove(f.move(id, "rework:Again"), "", nil)
	f.says(f.get(source, 409), "has changed")
}

func TestRenameCountsOnceAndWhatCannotBeSeenIsSpeltOut(t *testing.T) {
	f := empty(t)
	base := f.commit(map[string]string{"old.go": strings.Repeat("the same\n", 20), "run.sh": "echo\n"})
	id := f.inRepo("0000000a")
	f.git("mv", "old.go", "new.go")
	f.prove(id, "", map[string]string{"run.sh": "echo\r\n", "a\u200b.go": "var \u3164 = 1\n"}, func(p *proof.Proof) {
		p.Base, p.Flags = base, []proof.Flag{{Path: "old.go", Reason: "is protected"}}
	})
	f.says(
		f.get("/?task="+id, 200).part("diff"),
		"3 files, +2 −1",
		"old.go → new.go +0 −0 is protected",
		"+echo<CR>",
		"a<U+200B>.go",
		"var <U+3164> = 1",
	)
}

func TestDiffThatIsElsewhereSaysSoAndNamesItsFiles(t *testing.T) {
	f := empty(t)
	id := f.inRepo("0000000a")
	f.prove(id, "", map[string]string{"z.txt": "last\n"})
	delete(f.Team.Projects, "calc")
	f.says(f.get("/?task="+id, 200).part("work"), "this gateway has no repository", "z.txt +1 −0")
}

func TestAfterAReworkThePageHasAllThatWasAskedAndOnlyTheTasksOwnChangeSince(t *testing.T) {
	f := empty(t)
	id, base := f.inRepo("0000000a"), f.commit(nil)
	f.prove(id, "", map[string]string{"kept.go": "as it was\n", "mended.go": "wrong\n"})
	asked := strings.Repeat("Mind the edges. ", 60) + "And mend __init__.py."
	f.move(id, "rework:"+asked)
	f.git("reset", "-q", "--hard", base)
	f.commit(map[string]string{"other.go": "landed meanwhile\n"})
	f.prove(id, "", map[string]string{"kept.go": "as it was\n", "mended.go": "right\n"})
	review := f.get("/?task="+id, 200)
	f.says(review.part("sent-back"), asked, "What has changed since")
	f.says(review.part("since"), "1 file, +1 −1", "-wrong+right", "!other.go", "!kept.go")
	f.same("the whole change", review.files("diff"), []string{"kept.go", "mended.go"})
}

func TestLargeChangeKeepsItsHeadersAndActionsInReachAndItsFoldsWithTheirFiles(t *testing.T) {
	f := empty(t)
	id, base, files := f.inRepo("0000000a"), f.commit(nil), manyFiles(12, 60)
	files["go.sum"] = "pinned\n"
	flagged := func(p *proof.Proof) { p.Base, p.Flags = base, []proof.Flag{{Path: "go.sum", Reason: "is a lock file"}} }
	f.prove(id, "", files, flagged)
	w := f.open("/?task=" + id)
	f.picture(w, "large")
	w.Click("#proof a")
	w.shows(".file[open]", "+pinned")

	third := "#" + w.Eval("document.querySelectorAll('#diff .file')[2].id")
	w.Eval("$('" + third + " .line:nth-child(50)').scrollIntoView({ block: 'center' })")
	f.same("in sight", []string{w.inSight(third + " summary"), w.inSight("#signoff-" + id)}, []string{"true", "true"})
	w.Click(third + " summary")
	w.stopRefreshing()
	f.prove(f.move(id, "rework:Again"), "", map[string]string{"a.go": "comes first\n"}, flagged)
	w.refreshed()
	w.shows("#diff", "+comes first")
	w.shows("#diff .file", "+pinned")
	w.Eval("scrollBy(0, $('" + third + "').getBoundingClientRect().top - $('#said').getBoundingClientRect().top)")
	w.Point("#said")
	f.same("over a file's header", w.Eval(w.UnderMouse()+".id"), "said")
	f.same(
		"folded",
		w.Eval("[...document.querySelectorAll('#diff .file:not([open]) code')].map((c) => c.innerText)"),
		`["pkg/file001.go"]`,
	)
}
