package item

// Delegated is a request to Copilot: the assignment, or feedback on its pull request.
type Delegated struct {
	Reason Reason `json:"reason,omitempty"`
	// Pull is where the feedback was posted; 0 for an assignment.
	Pull int `json:"pull,omitempty"`
	// Sessions is how many Copilot had started there before.
	Sessions int `json:"sessions,omitempty"`
}

// Handed is the pull request that Copilot opened for an assignment.
type Handed struct {
	Pull   int    `json:"pull"`
	Branch string `json:"branch"`
}

// Delivery is what code found in the commits that Copilot pushed.
type Delivery struct {
	// Sessions is how many it had started by then.
	Sessions  int       `json:"sessions"`
	Protected []string  `json:"protected,omitempty"`
	Concerns  []Concern `json:"concerns,omitempty"`
	// Empty means that the branch has no change from the base.
	Empty bool `json:"empty,omitempty"`
}

// Handed is Copilot's latest pull request for the issue, or nil.
func (l Ledger) Handed() *Handed {
	var handed *Handed
	for _, entry := range l.Journal {
		if entry.Handed != nil {
			handed = entry.Handed
		}
	}
	return handed
}
