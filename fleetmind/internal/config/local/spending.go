package local

import (
	"maps"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
)

const (
	spendingFile = "spending.json"
	// KeepDays is how many days of spending are kept.
	KeepDays = 31
	// keepReadings outlasts the host's memory of a run.
	keepReadings = 24 * time.Hour
)

// Spending is what the runs of this gateway have taken.
type Spending struct {
	// Days has each project's usage, by the gateway's local date. Wakes of the PM go to the project of their task.
	Days map[string]map[string]budget.Usage `json:"days"`
	// Readings has each meter's last, so that a new process counts nothing twice.
	Readings map[string]reading `json:"readings"`
}

type reading struct {
	budget.Usage
	At task.Stamp `json:"at"`
}

// Day returns the key of a time's day in Spending.Days.
func Day(t time.Time) string { return t.Local().Format(time.DateOnly) }

// On returns what all projects took on a time's day.
func (s Spending) On(t time.Time) (total budget.Usage) {
	for _, usage := range s.Days[Day(t)] {
		total = total.Plus(usage)
	}
	return total
}

// Spending reads what the gateway has spent.
func (d Dir) Spending() (Spending, error) { return read[Spending](d, spendingFile) }

// Meter adds up the gateway's spending as it happens. It is safe for concurrent use.
type Meter struct {
	dir Dir

	mu       sync.Mutex
	spending Spending
	unsaved  bool
}

// Meter returns a meter that goes on from what is saved.
func (d Dir) Meter() (*Meter, error) {
	s, err := d.Spending()
	if s.Days == nil || s.Readings == nil {
		s = Spending{Days: map[string]map[string]budget.Usage{}, Readings: map[string]reading{}}
	}
	return &Meter{dir: d, spending: s}, err
}

// Count adds what a reading shows beyond the last of the same run.
func (m *Meter) Count(project string, r budget.Reading, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	last := m.spending.Readings[r.Meter].Usage
	more := r.Since(last)
	if more.NoCalls() {
		return
	}
	day := m.spending.Days[Day(now)]
	if day == nil {
		day = map[string]budget.Usage{}
		m.spending.Days[Day(now)] = day
	}
	day[project] = day[project].Plus(more)
	m.spending.Readings[r.Meter] = reading{Usage: last.Plus(more), At: task.At(now)}
	m.unsaved = true
}

// Today returns what has been taken since the gateway's midnight.
func (m *Meter) Today(now time.Time) budget.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spending.On(now)
}

// Save writes the count, if it has changed.
func (m *Meter) Save(now time.Time) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.unsaved {
		return nil
	}
	oldest := Day(now.AddDate(0, 0, -KeepDays))
	maps.DeleteFunc(m.spending.Days, func(day string, _ map[string]budget.Usage) bool { return day < oldest })
	maps.DeleteFunc(m.spending.Readings, func(_ string, r reading) bool { return now.Sub(r.At.Time()) > keepReadings })
	if err := write(m.dir, spendingFile, m.spending); err != nil {
		return err
	}
	m.unsaved = false
	return nil
}
