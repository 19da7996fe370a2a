package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-release/holdfast/internal/event"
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

// resume sets a workload going. One that no controller manages gets its images
// only now, so that a bad image never waits in a held template.
func (s *snapshot) resume(ctx context.Context, goal waves.Goal, w waves.Workload) error {
	edit := kube.Edit{Free: s.holds(w), Images: imagesToSet(goal, w)}
	startedEarly := func(p waves.Pod) bool { return !p.Outdated && goal.StartedEarly(w, p) }
	edit.Restart = edit.Images == nil && slices.ContainsFunc(w.Live(), startedEarly)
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
	number := len(r.Progress.Waves)
	total := number + len(r.Progress.Planned)
	setDetail(r.Rollout, fmt.Sprintf("Wave %d of %d is restarting %s.", number, total, firstFew(wave.Workloads)))
	members := r.members(wave)
	if !r.Notes.Resumed {
		return r.resumeWave(ctx, wave, members)
	}
	before := wave.Status
	wave.Status = []waves.Status{}
	for _, w := range members {
		wave.Status = append(wave.Status, w.Status(wave.StartedAt))
	}
	if !slices.Equal(before, wave.Status) || !slices.ContainsFunc(members, isBlocked) {
		r.Notes.BlockedSince = time.Time{}
	}
	for i, status := range wave.Status {
		if err := r.followMember(ctx, wave, members[i], status); err != nil {
			return fmt.Errorf("wave %d failed in %s: %w", number, status.Key, err)
		}
	}
	if slices.ContainsFunc(wave.Status, func(status waves.Status) bool { return !status.Done }) {
		wave.ReadyAt = nil
	} else {
		r.soak(wave)
	}
	return nil
}

func (r *run) resumeWave(ctx context.Context, wave *waves.Run, members []waves.Workload) error {
	for _, w := range members {
		if err := r.resume(ctx, r.goal, w); err != nil {
			return err
		}
	}
	r.Notes.Resumed = true
	r.Notes.BlockedSince = time.Time{}
	// Its time starts now, however long ago it was stored or halted.
	wave.StartedAt = r.now
	return nil
}

// followMember returns why one of a wave's workloads has failed, or nil.
func (r *run) followMember(ctx context.Context, wave *waves.Run, w waves.Workload, status waves.Status) error {
	if status.Failure != "" {
		return errors.New(status.Failure)
	}
	if len(r.goal.Unwritten(w)) > 0 {
		return errors.New("its template has lost the new images, so something else writes it; stop that, then resume")
	}
	if err := r.unblock(ctx, w); err != nil {
		return err
	}
	if !status.Done && r.now.Sub(wave.StartedAt) > r.env.Timeout+r.env.Soak {
		return fmt.Errorf("after %s, %d of %d new pods are Ready and %d old ones remain",
			r.env.Timeout, status.Ready, status.Replicas, status.Old)
	}
	return nil
}

// soak ends a wave once it has been Ready for long enough without a break.
func (r *run) soak(wave *waves.Run) {
	if wave.ReadyAt == nil {
		wave.ReadyAt = &r.now
	}
	if r.now.Sub(*wave.ReadyAt) < r.env.Soak {
		setDetail(r.Rollout, fmt.Sprintf("Wave %d is Ready, and soaks for %s.", len(r.Progress.Waves), r.env.Soak))
		return
	}
	wave.EndedAt = &r.now
	r.Notes.Done = append(r.Notes.Done, wave.Workloads...)
	if r.State == waves.Paused {
		setDetail(r.Rollout, "")
	}
}

// unblock helps a workload whose new pods are refused.
// It wakes the ReplicaSet where there is room, and makes room where that is allowed.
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
		if err := r.client.Wake(ctx, w.Namespace, set); err != nil {
			return err
		}
		return r.recordWrite(event.ReplicaSetWoken, w.Namespace+"/"+set.Name)
	}
	spare, found := w.ShrinkableSet()
	if !found || room != 0 || !r.env.AllowReducedCapacity {
		return nil
	}
	if err := r.client.Shrink(ctx, w.Namespace, spare); err != nil {
		return err
	}
	return r.recordWrite(event.ReplicaSetShrunk, fmt.Sprintf("%s/%s to %d", w.Namespace, spare.Name, spare.Replicas-1))
}

func isBlocked(w waves.Workload) bool {
	_, blocked := w.Blocked()
	return blocked
}
