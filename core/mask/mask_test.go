package mask_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/mask"
	"github.com/clawcrew/clawcrew/core/text"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// places has the lines that a secret may stand in, at %s, and what is kept of each.
var places = [][2]string{
	{`API_TOKEN=%s make`, `API_TOKEN=*** make`},
	{`export DB_PASSWORD="a %s \" b"; make`, `export DB_PASSWORD=***; make`},
	{`SECRET_KEY_BASE='a %s'&& make`, `SECRET_KEY_BASE=***&& make`},
	{`PGPASSWORD=a\ %s psql`, `PGPASSWORD=*** psql`},
	{`KEY_2=$(echo %s) make`, `KEY_2=*** make`},
	{`echo "GH_PAT=%s" > .env`, `echo "GH_PAT=***" > .env`},
	{`sh -c "A=1 TOKEN=\"a %s\" make"`, `sh -c "A=1 TOKEN=*** make"`},
	{`run --env=apiKey=%s x`, `run --env=apiKey=*** x`},
	{"tool --password\t%s --fast", `tool --password *** --fast`},
	{`tool --api-key='a %s' x`, `tool --api-key=*** x`},
	{`npm config set _authToken %s`, `npm config set _authToken ***`},
	{`post {"password": "a %s", "n": 1}`, `post {"password": ***, "n": 1}`},
	{`post "{\"token\":\"%s\"}"`, `post "{\"token\":***}"`},
	{`env["API_KEY"] = "%s"`, `env["API_KEY"] = ***`},
	{`curl -H "Authorization: Basic %s" x`, `curl -H "Authorization: ***" x`},
	{`curl -H 'cookie: a=1; b=%s' x`, `curl -H 'cookie: ***' x`},
	{`curl -H 'X-Api-Key: %s' x`, `curl -H 'X-Api-Key: ***' x`},
	{`http x Authorization:Token %s`, `http x Authorization:***`},
	{`H="Bearer %s" run`, `H="Bearer ***" run`},
	{`get https://x.test/?access_token=%s&n=1`, `get https://x.test/?access_token=***&n=1`},
	{`git clone https://ann:a@%s@x.test/r`, `git clone https://***@x.test/r`},
	{`psql postgres://ann:a/%s@x.test/r`, `psql postgres://***@x.test/r`},
	{`curl -s -u ann:%s x`, `curl -s -u *** x`},
	{`mysql -u root -p%s db`, `mysql -u root -p*** db`},
	{`docker login -u ann -p %s`, `docker login -u ann -p ***`},
	{`redis-cli -a %s ping`, `redis-cli -a *** ping`},
	{`echo %s | gh auth login --with-token`, `echo *** | gh auth login --with-token`},
	{`use ghp_%s x`, `use *** x`},
	{`use sk-ant-%s x`, `use *** x`},
	{`use xoxb-%s x`, `use *** x`},
	{`use AKIA%s x`, `use *** x`},
	{`use eyJ%s.a.b x`, `use *** x`},
	{`get /bot1234567:AA%s/getMe`, `get /bot***/getMe`},
	{"-----BEGIN PRIVATE KEY-----\n%s\n-----END", `-----BEGIN PRIVATE KEY----- *** -----END`},
}

var secrets = rapid.StringMatching(`QZ[A-Za-z0-9]{16,40}`)

func TestSecretIsHiddenAndTheRestOfItsLineIsKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := secrets.Draw(t, "secret")
		for _, place := range places {
			line, want := "exec "+fmt.Sprintf(place[0], secret), "exec "+place[1]
			if got := mask.Line(line); got != want {
				t.Errorf("%s became %s, want %s", line, got, want)
			}
			if again := mask.Line(want); again != want {
				t.Errorf("%s became %s when it was masked again", want, again)
			}
		}
	})
}

func TestOrdinaryLinesAreKeptWhole(t *testing.T) {
	for _, line := range []string{
		"exec go test ./... -run TestToken -count=1",
		"read internal/auth/token.go",
		"exec grep -rn password src",
		"exec git log --author=ann --max-count 3",
		"exec PATH=/bin MAX_TOKENS=100 make",
		"exec mkdir -p a && git push -u origin task-0123456789abcdef0",
		"exec curl http://localhost:3000/@scope/name",
		"exec curl http://localhost:30…",
		"exec tool --no-auth --fast",
		"exec TOKEN= make",
	} {
		if got := mask.Line(line, "", "1", "test"); got != line {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func TestKnownValueIsHiddenWhereverItStandsAndWhereverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`QZ[a-z]{2}[a-z/+"'$ \n]{0,20}[a-z]{2}`).Draw(t, "value")
		before := rapid.StringMatching(`[a-z ="']{0,20}`).Draw(t, "before")
		line := before + value + before + value
		cut := text.Line(line, rapid.IntRange(0, len(line)).Draw(t, "length"))
		for _, given := range []string{line, cut} {
			got := mask.Line(given, value[:5]+"other", value)
			if strings.Contains(got, value[:3]) {
				t.Fatalf("%q became %q", given, got)
			}
		}
	})
	if got := mask.Line("get a%2Fb%2Bcd x", "a/b+cd"); got != "get *** x" {
		t.Errorf("a value in a URL became %s", got)
	}
}

func TestSecretThatWasCutShortIsHidden(t *testing.T) {
	for _, line := range []string{
		`TOKEN="a QZ…`, `curl -H "Authorization: Basic QZ…`, `clone https://ann:QZ…`, `use ghp_QZ…`, `x --password QZ…`,
	} {
		if got := mask.Line(line); strings.Contains(got, "QZ") {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func FuzzLine(f *testing.F) {
	for _, place := range places {
		f.Add(place[0], "some value")
	}
	f.Add("--token", "")
	f.Add(`TOKEN=\`, "\xff…")
	f.Fuzz(func(t *testing.T, line, known string) {
		got := mask.Line(line, known)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Errorf("%q became %q, which is not a line of text", line, got)
		}
		const secret = "QZ0123456789"
		if strings.Contains(mask.Line(line+secret+line, known, secret), secret) {
			t.Errorf("a known value is shown between two of %q", line)
		}
	})
}
