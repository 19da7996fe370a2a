// Package waves works out, from plain values, what a release does to a cluster.
//
// A Cluster is one look at the workloads. A Goal is the references that they
// should run. Assess compares the two, by what the pods run and not by the
// templates, and packs the workloads that restart into waves that fit the budget
// and the quotas. A rollout calls it again before each wave, so a preview and
// the real thing cannot differ in their reasoning.
package waves

import (
	"slices"
	"time"
)

// Kind is a kind of workload.
type Kind string

// The kinds. Only a Deployment can be held.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	Knative     Kind = "KnativeRevision"
)

// Cluster is one look at an environment.
type Cluster struct {
	Workloads []Workload
	Quotas    []Quota
	ConfigMap ConfigMap
	// Notes say what the look had to assume.
	Notes []string
}

// ConfigMap is the controller's configuration. It is zero if there is none yet.
type ConfigMap struct {
	Data map[string]string
	// Saved is the references from before the rollout, by component, or nil.
	Saved           map[string]string
	ResourceVersion string
}

// Quota is a ResourceQuota, as far as it concerns pods.
type Quota struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Hard      Resources `json:"hard"`
	Used      Resources `json:"used"`
}

// Key is the quota's namespace and name.
func (q Quota) Key() string { return q.Namespace + "/" + q.Name }

// Free is what the quota has left.
func (q Quota) Free() Resources {
	free := Resources{}
	for name, hard := range q.Hard {
		free[name] = max(hard-q.Used[name], 0)
	}
	return free
}

// Images are references by the name of their container.
type Images map[string]string

// Workload is something that makes pods from a template.
type Workload struct {
	Kind            Kind
	Namespace, Name string
	Labels          map[string]string
	Replicas        int
	// Images, InitContainers and Arguments are the template's, and PerPod is what one pod of it is charged.
	Images                    Images
	InitContainers, Arguments []string
	PerPod                    Resources
	// Quotas are the keys of the quotas that cover its pods.
	Quotas []string
	// Overlaps is set if new pods start before old ones have gone, and ShrinksFirst if it can give up a pod to make room.
	Overlaps, ShrinksFirst bool

	Pods []Pod
	Sets []ReplicaSet

	Paused bool
	// Holder is the environment whose rollout paused it, and Saved its images from before that rollout.
	Holder string
	Saved  Images

	Generation      int64
	ResourceVersion string
	// Observed is set once Kubernetes has acted on this generation.
	Observed bool
	// DeadlineAt is when it passed its progress deadline, and CreateError why it cannot make a pod.
	DeadlineAt  time.Time
	CreateError string
}

// Pod is a pod that has not finished.
type Pod struct {
	Name, Set string
	Images    Images
	// Outdated is set if it was made from another template than its workload has now.
	Outdated           bool
	Ready, Terminating bool
	Created, ReadyAt   time.Time
	// Trouble is why one of its containers cannot run.
	Trouble string
}

// ReplicaSet is one revision of a Deployment.
type ReplicaSet struct {
	Name            string
	Replicas        int
	Outdated        bool
	ResourceVersion string
}

// Key names a workload. That of a Deployment is "namespace/name".
func (w Workload) Key() string {
	if w.Kind == Deployment {
		return w.Namespace + "/" + w.Name
	}
	return string(w.Kind) + " " + w.Namespace + "/" + w.Name
}

// IsHeld reports whether a rollout has it paused.
func (w Workload) IsHeld() bool { return w.Paused && w.Holder != "" }

// IsPausedByOthers reports whether it is paused, and not by a rollout.
func (w Workload) IsPausedByOthers() bool { return w.Paused && w.Holder == "" }

// Live returns the pods that are not on their way out.
func (w Workload) Live() []Pod {
	return slices.DeleteFunc(slices.Clone(w.Pods), func(p Pod) bool { return p.Terminating })
}

// Count returns how many of the pods, terminating ones included, pass a test.
func (w Workload) Count(test func(Pod) bool) (n int) {
	for _, pod := range w.Pods {
		if test(pod) {
			n++
		}
	}
	return n
}

// Find returns the workload with a key.
func (c Cluster) Find(key string) (Workload, bool) {
	if at := slices.IndexFunc(c.Workloads, func(w Workload) bool { return w.Key() == key }); at >= 0 {
		return c.Workloads[at], true
	}
	return Workload{}, false
}
