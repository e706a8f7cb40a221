package proof

// Mutants is what the tests made of small faults that we put into the changed lines, one at a time.
type Mutants struct {
	// Run counts the faults that built and whose run was not cut off, and Caught those that a test noticed.
	Run    int `json:"run"`
	Caught int `json:"caught"`
	// Survivors are the faults that no test noticed.
	Survivors []Mutant `json:"survivors"`
}

// Mutant is one line of a change, with a fault put in.
type Mutant struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	// Was and Became are the line without its indentation. Became is "" for a statement that was dropped.
	Was    string `json:"was"`
	Became string `json:"became"`
}
