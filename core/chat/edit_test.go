package chat_test

import (
	"testing"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/text"
)

func TestEditIsReadAsPeopleTypeIt(t *testing.T) {
	for typed, want := range map[string]string{
		"use euros, x=1":                              `[{},"use euros, x=1"]`,
		"paths=a.go, *.{js,ts} you may":               `[{"paths":["a.go","*.{js,ts}"]},"you may"]`,
		"Paths = “my file.go,b” and hurry":            `[{"paths":["my file.go","b"]},"and hurry"]`,
		"note this —done=It adds. Really. after=a,b":  `[{"definitionOfDone":"It adds. Really.","after":["a","b"]},"note this"]`,
		`description="set paths=x" message=and hurry`: `[{"description":"set paths=x"},"and hurry"]`,
		"after= paths=":                               `[{"paths":null,"after":null},""]`,
	} {
		edit, message := chat.ParseEdit(typed)
		if got := string(text.JSON([]any{edit, message}, "")); got != want {
			t.Errorf("%q gives %s, want %s", typed, got, want)
		}
	}
}

func FuzzEdit(f *testing.F) {
	f.Add(`x paths="a" done=“b after=c, d`)
	f.Fuzz(func(t *testing.T, typed string) {
		if _, message := chat.ParseEdit(typed); len(message) > len(typed) {
			t.Errorf("%q gives the message %q", typed, message)
		}
	})
}
