package machine

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/compat"
)

// AwaitsManifests reports whether the rollout may not go on until the cluster has its install manifests.
func (r Record) AwaitsManifests() bool {
	return r.Notes.Manifests != nil && r.Direction == Forward && !r.HasEnded()
}

// awaitManifests reports whether the rollout still waits for them.
func (s *step) awaitManifests() (waits bool, err error) {
	switch {
	case !s.AwaitsManifests():
		return false, nil
	case s.Condition != Running:
		return true, nil
	}
	if err := s.checkNotWithdrawn(); err != nil {
		return true, err
	}
	s.showManifests(s.Notes.Manifests.Finding(s.Lacks))
	if len(s.Lacks) > 0 {
		until := "the cluster has the install manifests " + FirstFew(s.Lacks.Explained())
		if s.await(Wait{Code: WaitForManifests}, until) != nil {
			// The finding, which is shown beside this, names them.
			return true, fmt.Errorf("timed out after %s waiting for the install manifests", s.Target.Limits.Timeout)
		}
		return true, nil
	}
	s.Notes.Manifests = nil
	s.say("")
	s.notice(s.Now, "The cluster now has the install manifests.")
	return false, nil
}

// showManifests keeps the finding that the rollout waits for up to date, so that an override names what is so now.
func (s *step) showManifests(finding compat.Finding) {
	findings := slices.Clone(s.Progress.Findings)
	if at := slices.IndexFunc(findings, compat.Finding.IsAwaited); at >= 0 {
		findings[at] = finding
	} else {
		findings = append(findings, finding)
	}
	findings.Identify()
	s.Progress.Findings = findings
}

// Override is a manager's order to stop waiting for the manifests.
type Override struct {
	// Findings are named by id or by rule.
	Findings   []string
	By, Reason string
	Now        time.Time
}

// SetAside returns the record after an override, and whether that has ended the wait.
// One that only repeats what was overridden before changes nothing.
func SetAside(record Record, o Override) (_ Record, ended bool, err error) {
	r := record.clone()
	r.Progress.Findings = slices.Clone(r.Progress.Findings)
	if err := r.Progress.Findings.Override(o.Findings); err != nil {
		return record, false, err
	}
	if !r.AwaitsManifests() || slices.ContainsFunc(r.Progress.Findings, compat.Finding.IsAwaited) {
		return record, false, nil
	}
	if r.Progress.Reason != "" {
		r.Progress.Reason += "; "
	}
	r.Progress.Reason += o.Reason
	r.Notes.Manifests = nil
	r.say("")
	r.notice(o.Now, "%s has overridden the wait for the install manifests.", o.By)
	return r, true, nil
}
