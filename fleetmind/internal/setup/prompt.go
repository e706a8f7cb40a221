package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// errNoAnswer ends the questions at the end of the input, or at an interrupt.
var errNoAnswer = errors.New("a question got no answer")

// readLine returns what the person types. Its error is errNoAnswer if no line was ended.
func (p *planner) readLine(ctx context.Context) (string, error) {
	if ctx.Err() != nil {
		return "", errNoAnswer // An earlier call may still be reading.
	}
	type result struct {
		line string
		err  error
	}
	read := make(chan result, 1)
	go func() {
		line, err := p.answers.ReadString('\n')
		if err != nil {
			err = errNoAnswer
		}
		read <- result{strings.TrimSpace(line), err}
	}()
	select {
	case r := <-read:
		return r.line, r.err
	case <-ctx.Done():
		return "", errNoAnswer
	}
}

// ask reports whether the person answers yes. Silence, the end of the input and an interrupt all mean no.
func (p *planner) ask(ctx context.Context, question string) bool {
	fmt.Fprint(p.out, question+" [y/N] ")
	line, _ := p.readLine(ctx) // A yes that is piped in need not end its line.
	return isYes(line)
}

func isYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func isNo(answer string) bool {
	return strings.EqualFold(answer, "n") || strings.EqualFold(answer, "no")
}

// question is asked until it has a good answer.
type question struct {
	words string
	// usual is the answer that Enter gives. If it is empty, the person must type one.
	usual string
	// take stores an answer, or says what is wrong with it.
	take func(answer string) error
}

func (p *planner) put(ctx context.Context, q question) error {
	prompt := q.words
	if q.usual != "" {
		prompt += " [" + q.usual + "]"
	}
	for {
		fmt.Fprint(p.out, prompt+" ")
		line, err := p.readLine(ctx)
		if err != nil {
			fmt.Fprintln(p.out)
			return err
		}
		problem := q.judge(cmp.Or(line, q.usual))
		if problem == nil {
			return nil
		}
		fmt.Fprintf(p.out, "  That will not do: %v.\n", problem)
	}
}

func (q question) judge(answer string) error {
	isControl := func(r rune) bool { return r != '\t' && unicode.IsControl(r) }
	switch {
	case answer == "":
		return errors.New("this question has no default, so type an answer")
	case !utf8.ValidString(answer) || strings.ContainsFunc(answer, isControl):
		return errors.New("it has a character that is not text, perhaps from an arrow key")
	}
	return q.take(answer)
}

// yesOrNo returns a question that sets a flag, if the answer differs from what the config has.
func yesOrNo(words string, have bool, flag **bool) question {
	usual := "no"
	if have {
		usual = "yes"
	}
	return question{words: words + " (yes or no)", usual: usual, take: func(answer string) error {
		if !isYes(answer) && !isNo(answer) {
			return errors.New("answer yes or no")
		}
		if isYes(answer) != have {
			*flag = new(!have)
		}
		return nil
	}}
}
