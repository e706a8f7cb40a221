package propose

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachPersonIsOfferedOnceAndNoPatternIs(t *testing.T) {
	got := Approvers([]Mention{
		{Channel: "telegram", ID: "telegram:7", Standing: Wrote, Name: "Seven"},
		{Channel: "telegram", ID: "telegram:9", Standing: Wrote, Name: "Nine"},
		{Channel: "telegram", ID: "tg:7", Standing: Allowed},
		{Channel: "telegram", ID: "*", Standing: Allowed},
		{Channel: "telegram", ID: "@someone", Standing: Allowed},
		{Channel: "slack", ID: "user:U1", Standing: Paired},
		{Channel: "slack", ID: "someone", Standing: Allowed},
		{Channel: "matrix", ID: "@a:example.org", Standing: Allowed},
		{Channel: "matrix", ID: "accessGroup:staff", Standing: Allowed},
		{Channel: "matrix", ID: "*", Standing: Allowed},
		{ID: "slack:U2", Standing: Owner},
		{ID: "discord:5", Standing: Owner},
		{ID: "12345", Standing: Owner},
	}, []string{"matrix", "slack", "telegram"})
	want := []Person{
		{Sender: "slack:U2", Standing: Owner},
		{Sender: "telegram:7", Name: "Seven", Standing: Allowed},
		{Sender: "matrix:@a:example.org", Standing: Allowed},
		{Sender: "slack:U1", Standing: Paired},
		{Sender: "telegram:9", Name: "Nine", Standing: Wrote},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoStrangerAndNoOneAmongEqualsIsTheUsualApprover(t *testing.T) {
	for _, c := range []struct {
		standings []Standing
		want      bool
	}{
		{nil, false},
		{[]Standing{Wrote}, false},
		{[]Standing{Allowed, Paired}, false},
		{[]Standing{Owner, Owner}, false},
		{[]Standing{Paired}, true},
		{[]Standing{Allowed, Wrote}, true},
		{[]Standing{Owner, Allowed}, true},
	} {
		var people []Person
		for _, standing := range c.standings {
			people = append(people, Person{Standing: standing})
		}
		if got := UsualApprover(people); got != c.want {
			t.Errorf("%v: got %v", c.standings, got)
		}
	}
}
