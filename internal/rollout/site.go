package rollout

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// Recorder is told of each write to a cluster.
type Recorder func(action, detail string) error

// site is one look at an environment, and the means to write to it.
type site struct {
	project *config.Project
	env     *config.Environment
	// client is nil for a listing.
	client  *kube.Client
	cluster waves.Cluster
	record  Recorder
	// wrote is set once the look is out of date.
	wrote bool
}

// visit looks at an environment, or at a listing in its place.
func visit(ctx context.Context, project *config.Project, env *config.Environment, listing string) (_ *site, err error) {
	s := &site{project: project, env: env}
	if listing == "" && env.Listing != "" {
		content, err := os.ReadFile(env.Listing)
		if err != nil {
			return nil, fault.Invalid.Errorf("reading the listing of %s: %w", env.Name, err)
		}
		listing = string(content) + "\n"
	}
	if listing != "" {
		s.cluster, err = kube.ReadListing(listing, env.Scope())
	} else if s.client, err = kube.Connect(env.Kubeconfig, env.Context, env.Scope()); err == nil {
		s.cluster, err = s.client.Look(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", env.Name, err)
	}
	return s, nil
}

func needCluster(env *config.Environment) error {
	if env.Listing != "" {
		return fault.Refused.Errorf("%s is a sample, read from a listing, so nothing can be changed in it: give it a kubeconfig in place of the listing", env.Name)
	}
	return nil
}

// holder is the mark on this environment's pauses.
func (s *site) holder() string { return s.project.Name + "/" + s.env.Name }

func (s *site) holds(w waves.Workload) bool { return w.Holder == s.holder() }

// components returns the project's images as far as the configuration alone knows them.
func (s *site) components() (components []matrix.Component) {
	for _, c := range s.project.Components {
		components = append(components, matrix.Component{Name: c.Name, Image: c.Image, ConfigKey: c.ConfigKey})
	}
	return components
}

// goal returns the goal of running some images, and the ConfigMap's references before it.
func (s *site) goal(components []matrix.Component, running matrix.Matrix) (waves.Goal, waves.Settings, error) {
	goal := waves.Goal{Components: components, Managed: s.env.Managed, External: s.env.Apply == config.ApplyExternal, Depth: s.project.Depths}
	if s.env.ConfigMap == nil {
		return goal, waves.Settings{}, nil
	}
	for _, c := range s.project.Components {
		if c.Lead {
			goal.Controller = c.Name
		}
	}
	settings, err := goal.Configure(s.cluster, running)
	return goal, settings, s.aboutConfigMap(err)
}

func (s *site) aboutConfigMap(err error) error {
	if err != nil {
		return fault.Refused.Errorf("the ConfigMap %s: %w", s.env.ConfigMap, err)
	}
	return nil
}

func (s *site) did(action, detail string, err error) error {
	if err != nil {
		return err
	}
	s.wrote = true
	return s.record(action, detail)
}

func (s *site) edit(ctx context.Context, w waves.Workload, edit kube.Edit) error {
	action := "deployment.edit"
	switch {
	case edit.Hold != "":
		action = "deployment.hold"
	case edit.Free:
		action = "deployment.resume"
	case edit.Restart:
		action = "deployment.restart"
	case edit.Forget && len(edit.Images) == 0:
		action = "deployment.unmark"
	}
	return s.did(action, strings.TrimSpace(w.Key()+" "+spell(edit.Images)), s.client.Edit(ctx, w, edit))
}

// configure writes references and the saved ones to the ConfigMap, unless it has them already.
func (s *site) configure(ctx context.Context, components []matrix.Component, references, saved map[string]string) error {
	live := s.cluster.ConfigMap
	data, err := consumer.SetReferences(components, live.Data, references)
	if err != nil || maps.Equal(data, live.Data) && (saved == nil) == (live.Saved == nil) {
		return s.aboutConfigMap(err)
	}
	live.Data, live.Saved = data, saved
	return s.did("configmap.write", strings.TrimSpace(s.env.ConfigMap.String()+" "+spell(references)), s.client.WriteConfigMap(ctx, live))
}

// spell lists references for the audit log.
func spell(references map[string]string) string {
	return strings.TrimSpace(strings.Join(slices.Sorted(maps.Values(references)), " "))
}

// unmark frees every hold, and then removes the saved references.
func (s *site) unmark(ctx context.Context, goal waves.Goal) error {
	for _, w := range s.cluster.Workloads {
		if s.holds(w) || w.Saved != nil && goal.RoleOf(w) != "" {
			if err := s.edit(ctx, w, kube.Edit{Free: s.holds(w), Forget: true}); err != nil {
				return err
			}
		}
	}
	if s.cluster.ConfigMap.Saved == nil {
		return nil
	}
	return s.configure(ctx, goal.Components, nil, nil)
}

// freeIdle frees the held Deployments that are at zero. Woken while paused, one could start an abandoned image.
func (s *site) freeIdle(ctx context.Context) (freed []string, err error) {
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

// some names the first few of many.
func some(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
