package waves

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/holdfast-release/holdfast/internal/compat"
)

// Wave is the workloads that restart together.
type Wave struct {
	Workloads []string  `json:"workloads"`
	Pods      int       `json:"pods"`
	Extra     Resources `json:"extra"`
	// Role is that of all its workloads.
	Role Role `json:"role"`
	// Reduced is set where an old pod must go before each new one can start.
	Reduced bool `json:"reduced,omitempty"`
	// Obstacle is why it cannot start.
	Obstacle string `json:"obstacle,omitempty"`
}

// QuotaUse is a quota, and what the restarts add to it.
type QuotaUse struct {
	Quota
	AllAtOnce Resources `json:"allAtOnce"`
	InWaves   Resources `json:"inWaves"`
	// Exceeded is set if restarting all at once asks for more than is free.
	Exceeded bool `json:"exceeded"`
}

// bin is a wave that is being filled.
type bin struct {
	Wave
	depth   int
	charged map[string]Resources
	// full is set for a wave that takes all that a quota has left, or cannot start.
	full bool
}

// pack fills waves in order. It never moves a workload ahead to fill a gap, so the order that was asked for holds.
func (i *Impact) pack(quotas []Quota, policy Policy) {
	var bins []*bin
	unheld := &bin{charged: map[string]Resources{}}
	for _, e := range i.queue(policy) {
		if e.Kind != Deployment {
			unheld.add(e, e.Extra)
			continue
		}
		next := i.alone(e, quotas, policy)
		if n := len(bins); n > 0 && !next.full && bins[n-1].takes(e, quotas, policy) {
			bins[n-1].add(e, e.Extra)
		} else {
			bins = append(bins, next)
		}
	}
	i.Waves, i.Quotas, i.InWaves = []Wave{}, []QuotaUse{}, Resources{Pods: 0}
	for _, b := range bins {
		i.Waves, i.InWaves = append(i.Waves, b.Wave), i.InWaves.Max(b.Extra)
	}
	i.InWaves = i.InWaves.Plus(unheld.Extra)
	for _, quota := range quotas {
		use := QuotaUse{Quota: quota, AllAtOnce: Resources{}}
		for _, e := range i.Workloads {
			if slices.Contains(e.workload.Quotas, quota.Key()) {
				use.AllAtOnce = use.AllAtOnce.Plus(e.Extra)
			}
		}
		for _, b := range bins {
			use.InWaves = use.InWaves.Max(b.charged[quota.Key()])
		}
		use.InWaves, use.Exceeded = use.InWaves.Plus(unheld.charged[quota.Key()]), !use.AllAtOnce.fits(quota.Free())
		i.Quotas = append(i.Quotas, use)
	}
}

// queue returns the workloads that move, in the order of their waves.
func (i *Impact) queue(policy Policy) []Effect {
	queue := slices.DeleteFunc(slices.Clone(i.Workloads), func(e Effect) bool { return !e.Moves() })
	controllerDepth := math.MinInt
	for _, e := range queue {
		if e.Role == Controller {
			controllerDepth = max(controllerDepth, e.depth)
		}
	}
	for n := range queue {
		// What the controller manages cannot go before it.
		if e := &queue[n]; e.Role == Managed {
			e.depth = max(e.depth, controllerDepth)
		}
	}
	roles := []Role{Controller, Managed, Plain}
	place := func(e Effect) int {
		// One that is caught half-way already takes room, which the others need.
		if !e.workload.Paused && e.workload.Count(isOutdated) > 0 || e.Pods > e.workload.Replicas {
			return -1
		}
		if at := slices.IndexFunc(policy.Order, func(name string) bool { return name == e.Name || name == e.Key() }); at >= 0 {
			return at
		}
		return len(policy.Order)
	}
	slices.SortFunc(queue, func(a, b Effect) int {
		x, y := a.workload.PerPod.Times(a.Pods), b.workload.PerPod.Times(b.Pods)
		return cmp.Or(
			cmp.Compare(a.depth, b.depth), cmp.Compare(min(slices.Index(roles, a.Role), 1), min(slices.Index(roles, b.Role), 1)), cmp.Compare(place(a), place(b)),
			cmp.Compare(x.devices(), y.devices()), cmp.Compare(x[Memory], y[Memory]), cmp.Compare(x[CPU], y[CPU]), cmp.Compare(a.Pods, b.Pods), cmp.Compare(a.Key(), b.Key()))
	})
	return queue
}

// Room returns for how many more of a workload's pods the quotas have room, and the quota and the resource that are tightest.
func Room(w Workload, quotas []Quota) (pods int, tightest Quota, resource string) {
	pods = math.MaxInt
	for _, quota := range quotas {
		if n, name := w.PerPod.room(quota.Free()); n < pods && slices.Contains(w.Quotas, quota.Key()) {
			pods, tightest, resource = n, quota, name
		}
	}
	return pods, tightest, resource
}

// alone returns a wave of one workload, and reports it if even that does not fit.
func (i *Impact) alone(e Effect, quotas []Quota, policy Policy) *bin {
	// One spare pod is enough: the quota then paces the workload.
	room, quota, name := Room(e.workload, quotas)
	extra := e.workload.PerPod.Times(min(e.surge, room))
	b := &bin{Wave: Wave{Role: e.Role}, depth: e.depth, charged: map[string]Resources{}, full: room < e.surge}
	b.add(e, extra)
	refuse := func(rule, remedy, format string, args ...any) {
		b.full, b.Obstacle = true, fmt.Sprintf(format, args...)
		i.Findings = append(i.Findings, compat.Finding{Rule: rule, Severity: compat.Error, Firm: true, Message: b.Obstacle, Objects: []string{e.Key()}, Remedy: remedy})
	}
	stalls := room == 0 && e.surge > 0 && !e.workload.ShrinksFirst
	if b.Reduced = stalls && policy.AllowReducedCapacity; stalls && !b.Reduced {
		refuse("quota", "Raise the quota by one pod, or set allowReducedCapacity to replace pods one at a time.",
			"%s would stall: a new pod needs %s %s, and the quota %s has %s free of %s.", e.Key(), name,
			Format(name, e.workload.PerPod[name]), quota.Key(), Format(name, quota.Free()[name]), Format(name, quota.Hard[name]))
	}
	if times, name := extra.room(policy.Extra); times == 0 {
		refuse("budget", "Raise the budget, or scale the workload down first.",
			"%s alone adds %s %s while it restarts, and the budget allows %s.", e.Key(), name, Format(name, extra[name]), Format(name, policy.Extra[name]))
	}
	return b
}

func (b *bin) add(e Effect, extra Resources) {
	b.Workloads, b.Pods, b.Extra = append(b.Workloads, e.Key()), b.Pods+e.replaced, b.Extra.Plus(extra)
	for _, key := range e.workload.Quotas {
		b.charged[key] = b.charged[key].Plus(extra)
	}
}

func (b *bin) takes(e Effect, quotas []Quota, policy Policy) bool {
	if b.full || b.depth != e.depth || b.Role != e.Role || len(b.Workloads) == policy.Workloads || !b.Extra.Plus(e.Extra).fits(policy.Extra) {
		return false
	}
	return !slices.ContainsFunc(quotas, func(q Quota) bool {
		return slices.Contains(e.workload.Quotas, q.Key()) && !b.charged[q.Key()].Plus(e.Extra).fits(q.Free())
	})
}
