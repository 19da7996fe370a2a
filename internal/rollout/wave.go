package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/waves"
)

const (
	wakeInterval = time.Second
	// blockedPatience outlasts the quota controller, whose count trails the pods.
	blockedPatience = 10 * time.Second
)

// members returns a wave's workloads that are still Holdfast's to move.
func (r *run) members(wave *waves.Run) []waves.Workload {
	return slices.DeleteFunc(slices.Clone(r.cluster.Workloads), func(w waves.Workload) bool {
		return !slices.Contains(wave.Workloads, w.Key()) || w.IsPausedByOthers()
	})
}

// resume sets a workload going. A plain one gets its images only now, so that a bad image never waits in a held template.
func (s *site) resume(ctx context.Context, goal waves.Goal, w waves.Workload) error {
	edit := kube.Edit{Free: s.holds(w), Images: s.unwritten(goal, w)}
	edit.Restart = edit.Images == nil && slices.ContainsFunc(w.Live(), func(p waves.Pod) bool { return !p.Outdated && goal.StartedEarly(w, p) })
	if edit.Images != nil && w.Saved == nil {
		edit.Save = goal.Own(w)
	}
	if !edit.Free && edit.Images == nil && !edit.Restart {
		return nil
	}
	return s.edit(ctx, w, edit)
}

// follow takes a wave from its start to its end.
func (r *run) follow(ctx context.Context, wave *waves.Run) error {
	number, members := len(r.Progress.Waves), r.members(wave)
	r.Progress.Detail = fmt.Sprintf("Wave %d of %d is restarting %s.", number, number+len(r.Progress.Planned), some(wave.Workloads))
	if !r.Notes.Resumed {
		for _, w := range members {
			if err := r.resume(ctx, r.goal, w); err != nil {
				return err
			}
		}
		// Its time starts now, however long ago it was stored or halted.
		r.Notes.Resumed, r.Notes.BlockedSince, wave.StartedAt = true, time.Time{}, r.now
		return nil
	}
	before := wave.Status
	wave.Status = []waves.Status{}
	for _, w := range members {
		wave.Status = append(wave.Status, w.Status(wave.StartedAt))
	}
	if !slices.Equal(before, wave.Status) || !slices.ContainsFunc(members, isBlocked) {
		r.Notes.BlockedSince = time.Time{}
	}
	done := true
	for i, status := range wave.Status {
		if status.Failure != "" {
			return fmt.Errorf("wave %d failed in %s: %s", number, status.Key, status.Failure)
		}
		if len(r.goal.Unwritten(members[i])) > 0 {
			return fmt.Errorf("wave %d failed in %s: its template has lost the new images, so something else writes it; stop that, then resume", number, status.Key)
		}
		if err := r.unblock(ctx, members[i]); err != nil {
			return fmt.Errorf("wave %d failed in %s: %w", number, status.Key, err)
		}
		if done = done && status.Done; !status.Done && r.now.Sub(wave.StartedAt) > r.env.Timeout+r.env.Soak {
			return fmt.Errorf("wave %d failed in %s: after %s, %d of %d new pods are Ready and %d old ones remain", number, status.Key, r.env.Timeout, status.Ready, status.Replicas, status.Old)
		}
	}
	r.soak(wave, done)
	return nil
}

// soak ends a wave once it has been Ready for long enough without a break.
func (r *run) soak(wave *waves.Run, ready bool) {
	if !ready {
		wave.ReadyAt = nil
		return
	}
	if wave.ReadyAt == nil {
		wave.ReadyAt = &r.now
	}
	if r.now.Sub(*wave.ReadyAt) < r.env.Soak {
		r.Progress.Detail = fmt.Sprintf("Wave %d is Ready, and soaks for %s.", len(r.Progress.Waves), r.env.Soak)
		return
	}
	wave.EndedAt, r.Notes.Done = &r.now, append(r.Notes.Done, wave.Workloads...)
	if r.State == waves.Paused {
		r.Progress.Detail = ""
	}
}

// unblock helps a workload whose new pods are refused: it wakes it where there is room, and makes room where that is allowed.
func (r *run) unblock(ctx context.Context, w waves.Workload) error {
	set, blocked := w.Blocked()
	if !blocked {
		return nil
	}
	if r.since(&r.Notes.BlockedSince) > blockedPatience {
		return fmt.Errorf("it cannot make a pod: %s", w.CreateError)
	}
	room, _, _ := waves.Room(w, r.cluster.Quotas)
	if room > 0 && r.now.Sub(r.Notes.WokenAt) > wakeInterval {
		r.Notes.WokenAt = r.now
		return r.did("replicaset.wake", w.Namespace+"/"+set.Name, r.client.Wake(ctx, w.Namespace, set))
	}
	if spare, found := w.Spare(); found && room == 0 && r.env.AllowReducedCapacity {
		return r.did("replicaset.shrink", fmt.Sprintf("%s/%s to %d", w.Namespace, spare.Name, spare.Replicas-1), r.client.Shrink(ctx, w.Namespace, spare))
	}
	return nil
}

func isBlocked(w waves.Workload) bool {
	_, blocked := w.Blocked()
	return blocked
}
