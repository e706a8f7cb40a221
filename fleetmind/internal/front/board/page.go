package board

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// slowAfter is how long a page waits for a cache's read, before it shows what there is.
const slowAfter = 3 * time.Second

// page is what one request shows. At most one of Overview, List, Review, Plan and NewID is set.
type page struct {
	address
	board *board
	now   time.Time
	// related are the tasks that one on this page comes after, or could. choices has them in order, once it is known.
	related []task.Task
	choices []*task.Task

	CanAct, Paused    bool
	Projects, Workers []string
	Unconfined        []string
	OpenNetwork       []string
	// Offers are the buttons of the gateway's commands.
	Offers []offer
	// Cache is set where the board covers only the open and the recent tasks.
	Cache   *ledger.CacheState
	Problem string
	// Nearest is the project whose name is most like an unknown one in the address.
	Nearest string
	// KnownWorkers are set if the address has an unknown one. Those most like it come first.
	KnownWorkers []string
	Malformed    []*ledger.Malformed

	Overview *overview
	List     *list
	Review   *review
	Plan     *planPage
	// NewID is the id of the task that the form would make, so that sending it twice makes one.
	NewID string
}

func (b *board) newPage() *page {
	return &page{
		board:       b,
		now:         b.ledger.Now(),
		CanAct:      b.canAct(),
		Paused:      b.Dir.Paused(),
		Offers:      b.offers(command.Gateway, "", command.Page{}),
		Unconfined:  b.Unconfined,
		OpenNetwork: b.OpenNetwork,
		Workers:     slices.Sorted(maps.Keys(b.ledger.Team.Workers)),
	}
}

// load reads the ledger. After an error, the page has what was read before it.
func (p *page) load(ctx context.Context, query url.Values) (err error) {
	p.address, err = parseAddress(query)
	if err != nil {
		return err
	}
	if cache := p.board.cache; cache != nil {
		p.Cache = new(cache.Refresh(ctx, false, slowAfter))
	}
	p.Projects, err = p.board.projects(ctx)
	if err != nil {
		return err
	}
	switch {
	case p.TaskID != "":
		p.Review, err = p.review(ctx)
	case p.PlanID != "":
		p.Plan, err = p.plan(ctx)
	case p.New:
		p.NewID = task.IDForKey(p.board.ledger.NewID())
		err = p.relateOpen(ctx, p.Project)
	default:
		err = p.loadLists(ctx)
	}
	return err
}

// loadLists reads the overview, or the one list that the address names.
func (p *page) loadLists(ctx context.Context) (err error) {
	if p.Cache != nil && p.Cache.ReadAt.IsZero() {
		return errors.New("the tasks have not been read from DynamoDB yet; this page keeps trying")
	}
	if err := p.checkProject(); err != nil {
		return err
	}
	if err := p.checkWorker(ctx); err != nil {
		return err
	}
	switch {
	case p.Query != "":
		p.List, err = p.search(ctx)
	case p.Stage != "":
		p.List, err = p.stage(ctx)
	case p.Worker != "":
		p.List, err = p.tasksOfWorker(ctx)
	default:
		p.Overview, err = p.overview(ctx)
	}
	return err
}

// projects returns the projects that have tasks or are in the config, in order.
func (b *board) projects(ctx context.Context) ([]string, error) {
	names, err := b.catalog.Projects(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.Concat(names, slices.Collect(maps.Keys(b.ledger.Team.Projects)))
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (p *page) checkProject() error {
	if p.Project == "" || slices.Contains(p.Projects, p.Project) {
		return nil
	}
	if nearest := preset.Nearest(p.Project, p.Projects, 1); len(nearest) > 0 {
		p.Nearest = nearest[0]
	}
	return &unknownName{kind: "project", name: p.Project}
}

// unknownName is a project or a worker that the address names, and that does not exist.
type unknownName struct{ kind, name string }

func (e *unknownName) Error() string { return fmt.Sprintf("No such %s: %q.", e.kind, e.name) }
