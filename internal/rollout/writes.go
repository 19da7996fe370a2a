package rollout

import (
	"context"
	"maps"
	"strings"

	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Recorder is told of each write to a cluster.
type Recorder func(kind event.Kind, detail string) error

// dryRun returns the snapshot with writes that are only tried.
func (s *snapshot) dryRun() *snapshot {
	dry := *s
	dry.client = s.client.DryRun()
	dry.record = func(event.Kind, string) error { return nil }
	return &dry
}

// recordWrite notes a write that has succeeded.
func (s *snapshot) recordWrite(kind event.Kind, detail string) error {
	s.wrote = true
	return s.record(kind, strings.TrimSpace(detail))
}

func (s *snapshot) edit(ctx context.Context, w waves.Workload, edit kube.Edit) error {
	if err := s.client.Edit(ctx, w, edit); err != nil {
		return err
	}
	return s.recordWrite(kindOfEdit(edit), w.Key()+" "+listReferences(edit.Images))
}

func kindOfEdit(edit kube.Edit) event.Kind {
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

// configure writes references and the saved ones to the ConfigMap, unless it has them already.
func (s *snapshot) configure(
	ctx context.Context, components []matrix.Component, references, saved map[string]string,
) error {
	live := s.cluster.ConfigMap
	data, err := consumer.SetReferences(components, live.Data, references)
	if err != nil {
		return s.errConfigMap(err)
	}
	if maps.Equal(data, live.Data) && (saved == nil) == (live.Saved == nil) {
		return nil
	}
	live.Data = data
	live.Saved = saved
	if err := s.client.WriteConfigMap(ctx, live); err != nil {
		return err
	}
	return s.recordWrite(event.ConfigMapWritten, s.env.ConfigMap.String()+" "+listReferences(references))
}

// unmark frees every hold, and then removes the saved references.
func (s *snapshot) unmark(ctx context.Context, goal waves.Goal) error {
	for _, w := range s.cluster.Workloads {
		hasSavedImages := w.Saved != nil && goal.RoleOf(w) != ""
		if !s.holds(w) && !hasSavedImages {
			continue
		}
		if err := s.edit(ctx, w, kube.Edit{Free: s.holds(w), Forget: true}); err != nil {
			return err
		}
	}
	if s.cluster.ConfigMap.Saved == nil {
		return nil
	}
	return s.configure(ctx, goal.Components, nil, nil)
}

// freeIdle frees the held Deployments that are at zero. Woken while paused, one could start an abandoned image.
func (s *snapshot) freeIdle(ctx context.Context) (freed []string, err error) {
	for _, w := range s.cluster.Workloads {
		if s.holds(w) && w.Replicas == 0 {
			if err := s.edit(ctx, w, kube.Edit{Free: true}); err != nil {
				return freed, err
			}
			freed = append(freed, w.Key())
		}
	}
	return freed, nil
}
