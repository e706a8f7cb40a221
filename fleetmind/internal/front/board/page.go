package board

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// slowAfter is how long a page waits for a cache's read, before it shows what there is.
const slowAfter = 3 * time.Second

// page is what one request shows. At most one of Overview, List, Review and NewID is set.
type page struct {
	address
	board *board
	now   time.Time

	CanAct, Paused    bool
	Projects, Workers []string
	Unconfined        []string
	// Cache is set where the board covers only the open and the recent tasks.
	Cache     *ledger.CacheState
	Problem   string
	Nearest   string
	Malformed []*ledger.Malformed

	Overview *overview
	List     *list
	Review   *review
	// NewID is the id of the task that the form would make, so that sending it twice makes one.
	NewID string
}

func (b *board) newPage() *page {
	return &page{
		board: b, now: b.ledger.Now(), CanAct: b.Secret != "", Paused: b.Dir.Paused(), Unconfined: b.Unconfined,
		Workers: slices.Sorted(maps.Keys(b.ledger.Team.Workers)),
	}
}

// load reads the ledger. After an error, the page has what was read before it.
func (p *page) load(ctx context.Context, query url.Values) (err error) {
	if p.address, err = parseAddress(query); err != nil {
		return err
	}
	if cache := p.board.cache; cache != nil {
		p.Cache = new(cache.Refresh(ctx, false, slowAfter))
	}
	if p.Projects, err = p.board.catalog.Projects(ctx); err != nil {
		return err
	}
	p.Projects = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(p.Projects, maps.Keys(p.board.ledger.Team.Projects)))))
	switch {
	case p.TaskID != "":
		p.Review, err = p.review(ctx)
	case p.New:
		p.NewID = task.IDForKey(p.board.ledger.NewID())
	case p.Cache != nil && p.Cache.ReadAt.IsZero():
		err = errors.New("the tasks have not been read from DynamoDB yet; this page keeps trying")
	case p.Project != "" && !slices.Contains(p.Projects, p.Project):
		p.Nearest = append(preset.Nearest(p.Project, p.Projects, 1), "")[0]
		err = &unknownProject{p.Project}
	case p.Query != "":
		p.List, err = p.search(ctx)
	case p.Stage != "":
		p.List, err = p.stage(ctx)
	default:
		p.Overview, err = p.overview(ctx)
	}
	return err
}

type unknownProject struct{ name string }

func (e *unknownProject) Error() string { return fmt.Sprintf("No such project: %q.", e.name) }

// card is a task, as this page shows it.
type card struct {
	*task.Task
	task.View
	Page *page
	// Stage hides the two that are embedded.
	Stage task.Stage
	// Awaited are the first few tasks that it still waits for, and MoreAwaited counts those not looked at.
	Awaited     []card
	MoreAwaited int
}

func (p *page) card(t task.Task) card {
	return card{Task: &t, View: t.View(p.now), Page: p, Stage: t.Stage()}
}

// Can reports whether the board can make a move on the task now.
func (c card) Can(action task.Action) bool {
	return c.Page.CanAct && slices.Contains(c.AllowedTo(c.Page.board.Actor, c.Page.now), action)
}

// commandForm is the form that a row of the table of commands gives.
type commandForm struct {
	task.Command
	Card card
}

// Forms are those of the commands that can be given now, and that have no form of their own in forms.html. Any actions narrow them.
func (c card) Forms(only ...task.Action) (forms []commandForm) {
	for _, command := range task.Commands(task.AsOperator) {
		own := slices.Contains([]task.Action{task.Signoff, task.Merge, task.Rework, task.Answer}, command.Action)
		if !own && (len(only) == 0 || slices.Contains(only, command.Action)) && c.Can(command.Action) {
			forms = append(forms, commandForm{command, c})
		}
	}
	return forms
}

// Budget is what the task may take.
func (c card) Budget() task.Budget { return c.Page.board.ledger.Team.Budget(c.Task) }

// cards takes the tasks of a list, and notes the records that cannot be read.
func (p *page) cards(ctx context.Context, tasks iter.Seq2[task.Task, error]) (cards []card, err error) {
	for t, err := range tasks {
		if m, ok := errors.AsType[*ledger.Malformed](err); ok {
			if !slices.ContainsFunc(p.Malformed, func(known *ledger.Malformed) bool { return known.Key == m.Key }) {
				p.Malformed = append(p.Malformed, m)
			}
		} else if err != nil {
			return nil, err
		} else {
			cards = append(cards, p.card(t))
		}
	}
	for i := range cards {
		if err := p.findAwaited(ctx, &cards[i]); err != nil {
			return nil, err
		}
	}
	return cards, nil
}

func (p *page) findAwaited(ctx context.Context, c *card) error {
	const few = 4
	for i := 0; c.Waiting() && i < len(c.After); i++ {
		if len(c.Awaited) == few {
			c.MoreAwaited = len(c.After) - i
			break
		}
		switch t, err := p.board.catalog.Task(ctx, c.After[i]); {
		case err != nil && !ledger.Final(err):
			return err
		case err == nil && !t.Finished():
			c.Awaited = append(c.Awaited, p.card(t))
		}
	}
	return nil
}
