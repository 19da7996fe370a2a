package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
)

// Identify sets the plan's id. It leaves out what the registry said, so that a plan
// made while the registry was down keeps its id afterwards.
//
// Ids are stored and approved, so the hashed text must not change. It includes every field of inputs.Build,
// and a new field of Targets must be left out of the JSON while it is empty.
func (p *Plan) Identify() {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q\n", p.Project, p.Version, p.Baseline)
	for _, c := range p.Components {
		baseline := cmp.Or(c.Baseline, &Baseline{})
		fmt.Fprintf(hash, "%q %q %q %q ", c.Name, c.Image, c.Commit, c.Action)
		fmt.Fprintf(hash, "%t %t ", c.Reason == Forced, c.Alias)
		fmt.Fprintf(hash, "%q %q %q\n", baseline.Tag, baseline.ComparedCommit(), c.Build)
	}
	if p.Targets != nil {
		p.writeTargets(hash)
	}
	p.ID = fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

func (p *Plan) writeTargets(hash io.Writer) {
	_ = json.NewEncoder(hash).Encode(p.Targets) // Plain values always encode.
	for _, c := range p.Components {
		fmt.Fprintf(hash, "%q %q %q %t\n", c.Via, c.Workflows, c.ConfigKey, c.Lead)
	}
	if w := p.WriteBack; w != nil {
		fmt.Fprintf(hash, "%q %q %t\n", w.Branch, w.Via, w.Follows != "")
	}
}
