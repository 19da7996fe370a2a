package plan

import "time"

// Status is where one step of a release stands.
type Status string

// The statuses of a step.
const (
	Pending Status = "pending"
	Waiting Status = "waiting"
	Done    Status = "done"
	Stopped Status = "failed"
)

// Step is the getting of one component's image.
type Step struct {
	Component string `json:"component"`
	Status    Status `json:"status" enum:"pending,waiting,done,failed"`
	// Detail says what the step waits for, or what came of it.
	Detail string `json:"detail,omitempty"`
	// Digest is what was published. It stays "" where the new image equalled the baseline's.
	Digest string `json:"digest,omitempty"`
	// Comparison is the first difference found between the new image and the baseline's.
	Comparison string `json:"comparison,omitempty"`
	// MayHaveTagged is stored before the first write, so that a crash cannot hide a tag.
	MayHaveTagged bool       `json:"mayHaveTagged,omitempty"`
	WaitingSince  *time.Time `json:"waitingSince,omitempty"`
}

// Progress is how far a frozen plan has been carried out.
type Progress struct {
	Steps []Step `json:"steps"`
	Error string `json:"error,omitempty"`
	// Conflict is set when Error is a refusal, which trying again will not cure.
	Conflict bool `json:"conflict,omitempty"`
	// FailingSince is when an outside service stopped answering.
	FailingSince *time.Time `json:"failingSince,omitempty"`
}

// Step returns a component's step, or nil if it needs none.
func (p *Progress) Step(component string) *Step {
	for i := range p.Steps {
		if p.Steps[i].Component == component {
			return &p.Steps[i]
		}
	}
	return nil
}
