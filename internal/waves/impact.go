package waves

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
)

// Policy is how an environment wants its restarts paced.
type Policy struct {
	// Workloads is how many may restart together, or 0 for any number; Extra is the most that they may add.
	Workloads int       `json:"workloads,omitempty"`
	Extra     Resources `json:"extra,omitempty"`
	// Order lists workloads that go first, by name or by namespace/name.
	Order                []string `json:"order,omitempty"`
	AllowReducedCapacity bool     `json:"allowReducedCapacity,omitempty"`
}

// Impact is what reaching a goal does to a cluster.
type Impact struct {
	RestartPods int `json:"restartPods"`
	// MayRestartPods are those that only the controller's upgrade might restart. The peaks and the waves include them.
	MayRestartPods int      `json:"mayRestartPods"`
	Workloads      []Effect `json:"workloads"`
	Waves          []Wave   `json:"waves"`
	// Running is what the project's pods use now. AllAtOnce and InWaves are the peaks on top of that.
	Running   Resources       `json:"running"`
	AllAtOnce Resources       `json:"allAtOnce"`
	InWaves   Resources       `json:"inWaves"`
	Budget    Policy          `json:"budget"`
	Quotas    []QuotaUse      `json:"quotas"`
	Findings  compat.Findings `json:"findings"`
}

// Effect is what happens to one workload.
type Effect struct {
	Namespace  string   `json:"namespace"`
	Name       string   `json:"name"`
	Kind       Kind     `json:"kind"`
	Role       Role     `json:"role"`
	Restarts   bool     `json:"restarts"`
	MayRestart bool     `json:"mayRestart"`
	Pods       int      `json:"pods"`
	Changes    []Change `json:"changes"`
	// Extra is what it adds while it restarts, if no quota holds it back.
	Extra Resources `json:"extra"`
	Note  string    `json:"note,omitempty"`

	workload Workload
	replaced int
	surge    int
	depth    int
}

// Workload returns what it was worked out from.
func (e Effect) Workload() Workload { return e.workload }

// Key is that of the workload.
func (e Effect) Key() string {
	return Workload{Kind: e.Kind, Namespace: e.Namespace, Name: e.Name}.Key()
}

// Moves reports whether it restarts or might.
func (e Effect) Moves() bool { return e.Restarts || e.MayRestart }

// Change is a reference that pods run, and the one that takes its place.
type Change struct {
	Component string `json:"component"`
	From      string `json:"from"`
	To        string `json:"to"`
}

// Stage says how far a rollout has come. It is zero for a preview.
type Stage struct {
	// Done are the keys of the workloads whose wave is over.
	Done []string
	// Settled is set once the templates show all that the controller will change.
	Settled bool
	// NewController is set once the controller is known to change, which the pods stop showing when it has.
	NewController bool
}

// Assess works out what is left to do to reach a goal.
func Assess(cluster Cluster, goal Goal, policy Policy, stage Stage) Impact {
	impact := Impact{Workloads: []Effect{}, Running: Resources{Pods: 0}, AllAtOnce: Resources{Pods: 0}, Budget: policy, Findings: compat.Findings{}}
	for _, w := range cluster.Workloads {
		if role := goal.RoleOf(w); role != "" {
			impact.Workloads = append(impact.Workloads, goal.effect(w, role, stage))
		}
	}
	newController := stage.NewController || impact.ChangesController()
	for i := range impact.Workloads {
		e := &impact.Workloads[i]
		if newController && !stage.Settled && e.Role == Managed && !e.Restarts && e.Pods > 0 && !e.workload.IsPausedByOthers() {
			e.MayRestart, e.replaced, e.Note = true, e.Pods, "The new controller may write its template differently."
			impact.MayRestartPods += e.Pods
		}
		if e.Restarts {
			impact.RestartPods += e.replaced
		}
		if e.Moves() && e.workload.Overlaps {
			// Terminating pods still count, so whatever the strategy, every new pod can overlap an old one.
			e.surge = max(e.workload.Replicas-(e.Pods-e.replaced), 0)
		}
		e.Extra = e.workload.PerPod.Times(e.surge)
		impact.Running, impact.AllAtOnce = impact.Running.Plus(e.workload.PerPod.Times(e.Pods)), impact.AllAtOnce.Plus(e.Extra)
	}
	impact.pack(cluster.Quotas, policy)
	impact.name()
	for _, note := range cluster.Notes {
		impact.Findings = append(impact.Findings, compat.Finding{Rule: "assumed", Severity: compat.Info, Message: note})
	}
	return impact
}

// ChangesController reports whether the controller gets another image.
func (i Impact) ChangesController() bool {
	return slices.ContainsFunc(i.Workloads, func(e Effect) bool { return e.Role == Controller && len(e.Changes) > 0 })
}

func distinct(images Images) []string { return slices.Compact(slices.Sorted(maps.Values(images))) }

func (g Goal) effect(w Workload, role Role, stage Stage) Effect {
	live, want := w.Live(), g.Want(w)
	e := Effect{Namespace: w.Namespace, Name: w.Name, Kind: w.Kind, Role: role, Pods: len(live), Changes: []Change{}, workload: w}
	early := false
	for _, pod := range live {
		differing := want.Beyond(pod.Images)
		e.noteChanges(g, pod.Images, differing)
		startedEarly := len(differing) == 0 && g.StartedEarly(w, pod) && !slices.Contains(stage.Done, w.Key())
		if early = early || startedEarly; len(differing) > 0 || startedEarly || stage.Settled && pod.Outdated && w.Holder != "" {
			e.replaced++
		}
	}
	if len(live) == 0 {
		e.noteChanges(g, w.Images, want.Beyond(w.Images))
	}
	for _, component := range g.Runs(w) {
		e.depth = max(e.depth, g.Depth[component])
	}
	if g.Back {
		e.depth = -e.depth
	}
	switch {
	case e.replaced == 0 && len(e.Changes) == 0:
		if injected := g.injected(w); injected != "" {
			e.Note = injected + " is injected into its pods, so they change only when they are next made."
		}
	case w.IsPausedByOthers():
		e.Note = "Someone else has paused it, so it is left alone."
	case w.Kind != Deployment && role != Managed && !g.External:
		e.Note = "Holdfast sets images only on Deployments, so it is left alone."
	case e.replaced == 0 || w.Replicas == 0:
		e.Note = "It has no pods to replace."
	case early:
		e.Restarts, e.Note = true, "Its pods are older than something that they read only at their start."
	default:
		e.Restarts = true
	}
	return e
}

func (e *Effect) noteChanges(g Goal, from, to Images) {
	for _, container := range slices.Sorted(maps.Keys(to)) {
		c, _ := g.Owner(to[container])
		if change := (Change{Component: c.Name, From: from[container], To: to[container]}); !slices.Contains(e.Changes, change) {
			e.Changes = append(e.Changes, change)
		}
	}
}

// injected returns a changed component that a webhook adds to the pods, as KServe's agent is.
func (g Goal) injected(w Workload) string {
	for _, pod := range w.Live() {
		for container, reference := range pod.Images {
			if c, ok := g.Owner(reference); ok && w.Images[container] == "" && cmp.Or(g.Configured[c.Name], reference) != reference {
				return c.Name
			}
		}
	}
	return ""
}

// name reports the workloads that a rollout cannot pace.
func (i *Impact) name() {
	var unheld, left []string
	for _, e := range i.Workloads {
		switch {
		case e.Moves() && e.Kind != Deployment:
			unheld = append(unheld, e.Key())
		case e.Role == Controller && len(e.Changes) > 0 && !e.Restarts && e.Pods > 0:
			i.Findings = append(i.Findings, compat.Finding{
				Rule: "controller-stuck", Severity: compat.Error, Firm: true, Objects: []string{e.Key()},
				Message: "The controller cannot be upgraded. " + e.Note, Remedy: "Resume it, or upgrade it yourself with \"apply: external\".",
			})
		case len(e.Changes) > 0 && !e.Moves() && e.Pods > 0 && e.Note != "":
			left = append(left, e.Key())
		}
	}
	if len(unheld) > 0 {
		i.Findings = append(i.Findings, compat.Finding{
			Rule: "cannot-hold", Severity: compat.Warning, Objects: unheld, Remedy: "Leave room for them beside the budget.",
			Message: fmt.Sprintf("%d of the workloads cannot be held, and restart as soon as the configuration changes. Both peaks count them.", len(unheld)),
		})
	}
	if len(left) > 0 {
		i.Findings = append(i.Findings, compat.Finding{
			Rule: "left-alone", Severity: compat.Warning, Objects: left, Remedy: "Update them yourself; until then they show as drift.",
			Message: fmt.Sprintf("%d of the workloads stay on their old images: they are paused by someone else, or are not Deployments.", len(left)),
		})
	}
}
