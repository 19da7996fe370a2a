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

// canBeHeld reports whether a rollout can pause the kind, and so choose the wave in which it restarts.
func (k Kind) canBeHeld() bool { return k == Deployment }

// canSetImages reports whether Holdfast writes images to the kind's template itself.
func (k Kind) canSetImages() bool { return k == Deployment }

// keepsOldRevisions reports whether a workload with no pods may be an old revision that will never run again.
func (k Kind) keepsOldRevisions() bool { return k == Knative }
