package search

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxStates bounds a prefilter's memory, at half a kilobyte each.
const maxStates = 1000

// What a byte leads to, beside a state's number.
const (
	notBuilt = 0
	possible = -1
)

// prefilter rules out, at one table look-up a byte, most lines that a pattern cannot
// match. It is a deterministic automaton, built as it is used. It takes ^, $ and \b
// to hold everywhere, and lets through any line that is not ASCII.
type prefilter struct {
	program *syntax.Prog
	// next and waiting are by state, from 1. A state is the instructions that wait for a character.
	next    [][utf8.RuneSelf]int32
	waiting [][]uint32
	states  map[string]int32
	start   int32
}

func newPrefilter(tree *syntax.Regexp) (*prefilter, error) {
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	p := &prefilter{
		program: program,
		next:    make([][utf8.RuneSelf]int32, 1),
		waiting: make([][]uint32, 1),
		states:  map[string]int32{},
	}
	p.start = p.state(nil)
	return p, nil
}

func (p *prefilter) mayMatch(line []byte) bool {
	state := p.start
	for _, char := range line {
		if state == possible || char >= utf8.RuneSelf {
			return true
		}
		next := p.next[state][char]
		if next == notBuilt {
			next = p.step(state, char)
		}
		state = next
	}
	return state == possible
}

func (p *prefilter) step(from int32, char byte) int32 {
	var reached []uint32
	for _, at := range p.waiting[from] {
		if inst := &p.program.Inst[at]; inst.MatchRune(rune(char)) {
			reached = append(reached, inst.Out)
		}
	}
	next := p.state(reached)
	p.next[from][char] = next
	return next
}

// state follows every instruction that takes no character. A match may also start anywhere.
func (p *prefilter) state(reached []uint32) int32 {
	var waiting []uint32
	seen := map[uint32]bool{}
	for reached = append(reached, uint32(p.program.Start)); len(reached) > 0; reached = reached[1:] {
		at := reached[0]
		if seen[at] {
			continue
		}
		switch seen[at] = true; p.program.Inst[at].Op {
		case syntax.InstMatch:
			return possible
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			reached = append(reached, p.program.Inst[at].Out, p.program.Inst[at].Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			reached = append(reached, p.program.Inst[at].Out)
		default:
			waiting = append(waiting, at)
		}
	}
	slices.Sort(waiting)
	key := fmt.Sprint(waiting)
	if p.states[key] == notBuilt {
		if len(p.next) > maxStates {
			return possible
		}
		p.states[key] = int32(len(p.next))
		p.next, p.waiting = append(p.next, [utf8.RuneSelf]int32{}), append(p.waiting, waiting)
	}
	return p.states[key]
}
