package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
)

// Identify sets the plan's id. It leaves out what the registry said, so that a plan
// made while the registry was down keeps its id afterwards.
//
// Ids are stored and approved, so the hashed text must not change. It includes every field of inputs.Build.
func (p *Plan) Identify() {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q\n", p.Project, p.Version, p.Baseline)
	for _, c := range p.Components {
		baseline := cmp.Or(c.Baseline, &Baseline{})
		fmt.Fprintf(hash, "%q %q %q %q ", c.Name, c.Image, c.Commit, c.Action)
		fmt.Fprintf(hash, "%t %t ", c.Reason == Forced, c.Alias)
		fmt.Fprintf(hash, "%q %q %q\n", baseline.Tag, baseline.ComparedCommit(), c.Build)
	}
	p.ID = fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
