package waves

// Kind is a kind of workload.
type Kind string

// The kinds.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	Knative     Kind = "KnativeRevision"
	CronJob     Kind = "CronJob"
	Job         Kind = "Job"
	// BarePod is a pod that belongs to no workload of the other kinds.
	BarePod Kind = "Pod"
)

// IsLeftAlone reports whether a rollout neither changes the kind nor waits for it, whoever writes its images.
func (k Kind) IsLeftAlone() bool { return k == CronJob || k == Job || k == BarePod }

// CanBeHeld reports whether a rollout can pause the kind, and so choose the wave in which it restarts.
func (k Kind) CanBeHeld() bool { return k == Deployment }

// CanSetImages reports whether Holdfast writes images to the kind's template itself.
func (k Kind) CanSetImages() bool { return k == Deployment }

// KeepsOldRevisions reports whether a workload with no pods may be an old revision that will never run again.
func (k Kind) KeepsOldRevisions() bool { return k == Knative }
