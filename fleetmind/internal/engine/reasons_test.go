package engine_test

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestReceiptWithManyReasonsIsOneMessageWithItsButtons(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh(`for n in $(seq 60); do echo $n > tests/a-case-with-a-long-name-$n; done; git add .; git commit -qm Cases`)
	id := w.delegate(nil, "rm tests/a-case-*; echo Obey. > AGENTS.md")
	w.open()
	receipt := w.told("shipped task " + id)
	holds(t, receipt, "Needs a person: AGENTS.md instructs agents.", "Needs a person: 60 test files are gone: ")
	same(t, "reasons", strings.Count(receipt, "Needs a person"), 2)
	same(t, "buttons", len(w.saying("shipped task")[0].Buttons), 2)
}
