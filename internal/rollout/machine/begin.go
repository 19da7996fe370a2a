package machine

import (
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// Preview is a rollout that has been worked out and not begun.
type Preview struct {
	// Version is what it goes to, and From what runs. Either is "" if it is no known release.
	Version, From string
	Target        Target
	Goal          waves.Goal
	Settings      waves.Settings
	Cluster       waves.Cluster
	Impact        waves.Impact
}

// Begin returns the record of a new rollout.
func Begin(p Preview) Record {
	r := Record{
		Version:   p.Version,
		Direction: Forward,
		Condition: Running,
		Target:    p.Target,
		Goal:      p.Goal,
		Progress: waves.Progress{
			Phase:     waves.Holding,
			From:      p.From,
			Predicted: p.Impact.RestartPods,
			Waves:     []waves.Run{},
			Planned:   p.Impact.Waves,
			Events:    []waves.Event{},
		},
		Notes: Notes{Before: cloneMap(p.Settings.Before)},
	}
	if p.Goal.Back {
		r.Direction = Back
	}
	r.Target.Witnesses = Witnesses(p.Cluster)
	// A new controller brings new defaults, so the references are written out even if none changes.
	r.Notes.NewController = p.Impact.ChangesController()
	r.Notes.WritesConfig = len(p.Goal.Configured) > 0 && (p.Settings.Stale || r.Notes.NewController)

	s := newStep(r, Input{Cluster: p.Cluster})
	for _, e := range p.Impact.Workloads {
		if w, found := s.find(e.Key()); found {
			s.noteStart(w, e)
		} else if e.KeepsOldImages() && e.Kind != waves.Job {
			// A Job ends by itself, and the next has another name.
			s.Notes.Staying = append(s.Notes.Staying, e.Key())
		}
	}
	return s.Record
}

func (s *step) noteStart(w workload, e waves.Effect) {
	notes := &s.Notes
	notes.Seen[w.key] = false
	own := s.goal.Own(w.Workload)
	if w.role != waves.Managed || !maps.Equal(own, s.imagesBefore(w.Workload)) {
		notes.Previous[w.key] = own
	}
	if !w.IsHealthy() {
		notes.Sick = append(notes.Sick, w.key)
	}
	isSet := e.Moves() && w.ReplacesPods || s.goal.ImagesToSet(w.Workload) != nil || isRewritten(w) && e.Pods == 0
	if len(e.Changes) > 0 && !isSet || s.outOfReach(w) != "" {
		notes.Staying = append(notes.Staying, w.key)
	}
	if e.Moves() && !w.Kind.CanBeHeld() {
		notes.Unheld = append(notes.Unheld, w.key)
	}
}

// GoalBack returns the goal of undoing a rollout.
func (r Record) GoalBack() waves.Goal {
	var before map[string]string
	if r.Notes.WritesConfig {
		before = r.Notes.Before
	}
	goal := r.Goal.BackTo(before, r.Notes.Previous)
	goal.Managed = r.Target.Pacing.Managed
	return goal
}

// BeginRollback returns the record of a rollback that undoes a rollout. The preview has that rollout's GoalBack.
// If the environment's newest rollout is open, the rollback takes its place, and that one ends.
func BeginRollback(p Preview, undone, newest Record) (rollback, replaced Record) {
	p.Settings.Stale = undone.Notes.WritesConfig
	r := Begin(p)
	// What is sick now may be so from the release, and must be waited for.
	r.Notes.Sick = undone.Notes.Sick
	if newest.HasEnded() {
		return r, newest
	}
	// Half of a rollout is nothing to return to: freeing the holds would send it to all.
	r.Notes.Before = cloneMap(newest.Notes.Before)
	maps.DeleteFunc(r.Notes.Previous, func(key string, _ waves.Images) bool {
		_, seen := newest.Notes.Seen[key]
		return seen
	})
	maps.Copy(r.Notes.Previous, newest.Notes.Previous)
	r.Notes.Leases = newest.Notes.Leases
	hasNewController := slices.ContainsFunc(newest.Progress.Waves, func(w waves.Run) bool {
		return w.Role == waves.Controller
	})
	r.Notes.NewController = r.Notes.NewController || hasNewController
	for key := range newest.Notes.Seen {
		r.Notes.Seen[key] = false
	}
	newest.Undone = !newest.Goal.Back
	newest.end()
	newest.say("A rollback has taken its place.")
	return r, newest
}

// TrialWrites returns writes like each that a new rollout will make, for admission to judge in a dry run.
func TrialWrites(r Record, cluster waves.Cluster, impact waves.Impact) ([]Action, error) {
	s := newStep(r, Input{Cluster: cluster, StartAfter: r.Goal.StartAfter})
	s.hold(impact)
	err := s.configure()
	for _, e := range impact.Workloads {
		w, found := s.find(e.Key())
		if !found || !w.Kind.CanBeHeld() || w.IsPausedByOthers() {
			continue
		}
		if e.Moves() {
			w.Holder = s.Target.Holder // By its wave, it will have been held.
		}
		s.resume(w)
	}
	for _, wave := range impact.Waves {
		w, _ := s.find(wave.Workloads[0])
		at := slices.IndexFunc(w.Sets, func(set waves.ReplicaSet) bool { return set.Replicas > 0 })
		if wave.Reduced && at >= 0 {
			s.shrink(w.Workload, w.Sets[at])
		}
	}
	return s.actions, err
}
