package task

// Planner is the PM's session in which a task was made.
type Planner struct {
	Session string `json:"session"`
	// Wake says that the PM is to be woken there, and Wakes how often this task's blocks have done so.
	Wake  bool `json:"wake,omitempty"`
	Wakes int  `json:"wakes,omitempty"`
	// Reply is what a person last answered to the proposal of the task's plan.
	Reply string `json:"reply,omitempty"`
}

// wakePM marks the entry of a block, or of the task's end, as one to wake the PM for.
func (t *Task) wakePM(e *Entry) {
	if t.Planner == nil || !t.Planner.Wake || e.By == t.DelegatedBy {
		return
	}
	if e.Action == Block {
		if t.Planner.Wakes >= maxPMWakes {
			return
		}
		planner := *t.Planner
		planner.Wakes++
		t.Planner = &planner
	}
	e.WakesPM = true
}

// maxPMWakes is how often one task's blocks wake the PM, before they are left to the person.
const maxPMWakes = 2
