package waves

// Kind is a kind of workload.
type Kind string

// The kinds.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	Knative     Kind = "KnativeRevision"
)

// CanBeHeld reports whether a rollout can pause the kind, and so choose the wave in which it restarts.
func (k Kind) CanBeHeld() bool { return k == Deployment }

// CanSetImages reports whether Holdfast writes images to the kind's template itself.
func (k Kind) CanSetImages() bool { return k == Deployment }

// KeepsOldRevisions reports whether a workload with no pods may be an old revision that will never run again.
func (k Kind) KeepsOldRevisions() bool { return k == Knative }
