package machine

import (
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Action is one write to the cluster. A step's actions do not depend on each other, so one that fails stops no other.
type Action struct {
	// Kind says which write it is, and Detail describes it for the audit log.
	Kind   event.Kind
	Detail string
	// Workload is as it was read. Set is the ReplicaSet of it to wake or to shrink; all other kinds make the Edit.
	Workload waves.Workload
	Edit     waves.Edit
	Set      waves.ReplicaSet
	// ConfigMap is what event.ConfigMapWritten writes.
	ConfigMap waves.ConfigMap
}

func (s *step) edit(w waves.Workload, edit waves.Edit) {
	detail := strings.TrimSpace(w.Key() + " " + listReferences(edit.Images))
	s.actions = append(s.actions, Action{Kind: kindOf(edit), Detail: detail, Workload: w, Edit: edit})
}

func kindOf(edit waves.Edit) event.Kind {
	switch {
	case edit.Hold != "":
		return event.DeploymentHeld
	case edit.Free:
		return event.DeploymentResumed
	case edit.Restart:
		return event.DeploymentRestarted
	case edit.Forget && len(edit.Images) == 0:
		return event.DeploymentUnmarked
	}
	return event.DeploymentEdited
}

func (s *step) wake(w waves.Workload, set waves.ReplicaSet) {
	detail := w.Namespace + "/" + set.Name
	s.actions = append(s.actions, Action{Kind: event.ReplicaSetWoken, Detail: detail, Workload: w, Set: set})
}

func (s *step) shrink(w waves.Workload, set waves.ReplicaSet) {
	detail := fmt.Sprintf("%s/%s to %d", w.Namespace, set.Name, set.Replicas-1)
	s.actions = append(s.actions, Action{Kind: event.ReplicaSetShrunk, Detail: detail, Workload: w, Set: set})
}

// writes reports whether the step has an action. What it saw is then about to be out of date, so it goes no further.
func (s *step) writes() bool { return len(s.actions) > 0 }
