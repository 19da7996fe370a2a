package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/manifests"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Untouched is how a rollout found the environment, for as long as a wait keeps it from writing anything.
// The workloads' images are in Notes.Before and Notes.Previous.
type Untouched struct {
	// Configured has the ConfigMap's references as it spells them, by component.
	Configured map[string]string `json:",omitempty"`
}

// IsUntouched reports whether the rollout has never got past its wait for manifests, and so has written nothing.
func (r Record) IsUntouched() bool { return r.Notes.Untouched != nil }

// NeedsRecheck reports whether a step on an input would end the wait, and so must be given Input.Rechecked.
func (r Record) NeedsRecheck(in Input) bool {
	return r.IsUntouched() && r.Direction == Forward && r.Condition == Running && len(in.Lacks) == 0 && !in.Withdrawn
}

// AwaitManifests returns a new rollout that waits for some manifests. The cluster is the one that it began with.
func AwaitManifests(r Record, awaited *manifests.Expectation, cluster waves.Cluster) (Record, error) {
	r.Notes.Manifests = awaited
	// With apply: external the holds come first, as the sync that brings the manifests brings the images too.
	if r.Goal.External {
		return r, nil
	}
	configured, err := r.referencesIn(cluster.ConfigMap)
	r.Notes.Untouched = &Untouched{Configured: configured}
	return r, err
}

func (r Record) referencesIn(configMap waves.ConfigMap) (map[string]string, error) {
	entries, err := consumer.References(r.Goal.Components, configMap.Data)
	if err != nil {
		return nil, fault.Refused.Errorf("the ConfigMap %s: %w", r.Target.ConfigMap, err)
	}
	references := map[string]string{}
	for component := range entries {
		if len(entries[component]) > 0 {
			references[component] = entries[component][0].Ref.String()
		}
	}
	return references, nil
}

// stayUntouched reports whether the rollout may still write nothing.
func (s *step) stayUntouched() (stays bool, err error) {
	if s.Condition != Running {
		return true, nil
	}
	// There is nothing to undo, and what someone else has moved meanwhile is theirs.
	if s.Direction != Forward {
		s.endUntouched()
		return true, nil
	}
	if waits, err := s.awaitManifests(); waits {
		return true, err
	}
	if err := cmp.Or(s.checkNotWithdrawn(), s.checkNothingMoved(), s.checkNoNewError()); err != nil {
		return true, err
	}
	s.Notes.Untouched = nil
	return false, nil
}

// endUntouched ends a way back that has nothing of its own to undo.
func (s *step) endUntouched() {
	s.Progress.LeftAlone = s.leftAlone()
	if len(s.Progress.LeftAlone) > 0 {
		earlier := s.Progress.From
		if s.Goal.Back {
			earlier = s.Version
		}
		s.notice(s.Now, "Something else has brought the release during the wait. To go back, roll out %s.",
			cmp.Or(earlier, "an earlier release"))
	}
	s.end()
}

// gotReleaseMeanwhile returns what something else has given the release during the wait.
func (s *step) gotReleaseMeanwhile() (left []waves.Shortfall) {
	now, _ := s.referencesIn(s.Cluster.ConfigMap) // One that cannot be read must not block the way back.
	for _, c := range s.goal.Components {
		isNew := now[c.Name] != s.Notes.Untouched.Configured[c.Name]
		if isNew && s.leavesRelease() && s.isBrought(now[c.Name], c) {
			left = append(left, waves.Shortfall{Workload: "ConfigMap " + s.Target.ConfigMap.String(), Reason: keeps(c.Name)})
			break
		}
	}
	for _, w := range slices.Concat(s.Cluster.Workloads, s.Cluster.LeftAlone) {
		if reason := s.whyKeepsRelease(w); reason != "" {
			left = append(left, waves.Shortfall{Workload: w.Key(), Reason: reason})
		}
	}
	return left
}

// checkNothingMoved fails if the checks, the goal and the way back were worked out from references that are gone.
func (s *step) checkNothingMoved() error {
	now, err := s.referencesIn(s.Cluster.ConfigMap)
	if err != nil {
		return err
	}
	var moved []string
	if then := s.Notes.Untouched.Configured; !maps.Equal(then, now) {
		moved = append(moved, fmt.Sprintf("the ConfigMap %s (%s)", s.Target.ConfigMap, describeMove(then, now)))
	}
	for _, w := range s.workloads {
		then, known := s.Notes.Previous[w.key]
		if !known {
			then = s.imagesBefore(w.Workload)
		}
		if own := s.goal.Own(w.Workload); !maps.Equal(then, own) {
			moved = append(moved, fmt.Sprintf("%s (%s)", w.key, describeMove(then, own)))
		}
	}
	for _, key := range s.withoutRole() {
		moved = append(moved, key+" (no longer any of the project's)")
	}
	if len(moved) == 0 {
		return nil
	}
	err = fmt.Errorf("images have changed since it started, in %s: abort it, which writes nothing, and start it again",
		FirstFew(moved))
	return causedError{err, CauseImagesChanged}
}

// checkNoNewError fails if the checks now find an error that was not overridden at the start, just as it is.
func (s *step) checkNoNewError() error {
	var found []string
	for _, now := range s.Rechecked {
		isAccepted := func(then compat.Finding) bool { return then.Overridden && then.ID == now.ID }
		if now.Blocks() && !slices.ContainsFunc(s.Progress.Findings, isAccepted) {
			found = append(found, describeFinding(now))
		}
	}
	if len(found) == 0 {
		return nil
	}
	err := fmt.Errorf("the checks no longer pass after the wait: %s", FirstFew(found))
	return causedError{err, CauseChecksFailed}
}

// describeFinding fits one on a line. It leaves out the id, as only a new start can override it.
func describeFinding(f compat.Finding) string {
	return strings.TrimSpace(fmt.Sprintf("%s [%s] %s", f.Message, f.Rule, FirstFew(f.Objects)))
}

// describeMove names the first reference that differs between two sets, which are not equal.
func describeMove(then, now map[string]string) string {
	names := distinct(slices.Collect(maps.Keys(then)), slices.Collect(maps.Keys(now)))
	for _, name := range names {
		switch {
		case then[name] == now[name]:
		case now[name] == "":
			return "no longer " + then[name]
		default:
			return "now " + now[name]
		}
	}
	return "an empty reference"
}
