package setup

import (
	"strings"
	"testing"
)

func TestLimitInMoneyOnAModelWithNoPriceAsksForOne(t *testing.T) {
	repository := newRepository(t)
	for maxCost, asks := range map[float64]int{0: 0, 5: 1} {
		a := newTeam(repository)
		a.MaxCost = maxCost
		a.extra += `, "runs": {"": {"models": [{"name": "a/b", "runtime": "openclaw"}]}}`
		out, _, err := a.run(t)
		if err != nil || strings.Count(out, "openclaw config set models.providers.a.models") != asks {
			t.Errorf("with a limit of $%v: %v\n%s", maxCost, err, out)
		}
	}
}
