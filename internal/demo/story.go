package demo

import (
	"context"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
	"github.com/holdfast-release/holdfast/internal/rollout"
)

// Story is what happened in the demo.
type Story struct {
	Chapters []Chapter
	// Waiting is what the next release would do.
	Waiting plan.Plan
}

// Chapter is one release.
type Chapter struct {
	Title string
	release.View
}

type edit struct{ component, message, file, addition string }

var script = []struct {
	version, title string
	// runsIn is an environment that runs the release.
	runsIn string
	edits  []edit
}{
	{"v1.0.0", "the first release publishes everything", "prod", nil},
	{"v1.1.0-rc1", "the adapter's code changed; the mesh only gained a test", "", []edit{
		{"adapter", "Retry a model that fails to load (#12)", "server/server.go", "\nconst LoadRetries = 3\n"},
		{"mesh", "Test the eviction of models (#40)", "src/test/java/MeshTest.java", "\nclass EvictionTest {}\n"},
	}},
	{"v1.1.0", "the candidate becomes final, and no sidecar changes", "", nil},
	{"v1.2.0", "the controller changed; the proxy gained a comment, and its image came out the same", "staging", []edit{
		{"controller", "Watch all namespaces (#77)", "server/server.go", "\nconst AllNamespaces = true\n"},
		{"proxy", "Explain the timeout (#8)", "server/server.go", "// Clients give up after a minute.\n"},
	}},
}

var waiting = []edit{
	{"proxy", "Limit the size of a request (#9)", "server/server.go", "\nconst MaxRequestBytes = 1 << 24\n"},
	{"adapter", "Describe the supported runtimes (#13)", "README.md", "\nIt supports Triton and MLServer.\n"},
}

// Play makes a few releases, and leaves two changes waiting.
func (w *World) Play(ctx context.Context, releases *release.Service, project *config.Project) (story Story, err error) {
	manager := access.Actor{Name: "demo", Role: access.Manager}
	for _, scene := range script {
		if err := w.apply(ctx, scene.edits); err != nil {
			return Story{}, err
		}
		if _, _, err := releases.Start(ctx, manager, project, release.Order{Request: plan.Request{Version: scene.version}}); err != nil {
			return Story{}, err
		}
		if err := releases.Finish(ctx, project, scene.version); err != nil {
			return Story{}, err
		}
		view, err := releases.Get(ctx, project, scene.version)
		if err != nil {
			return Story{}, err
		}
		if view.State != plan.Published {
			return Story{}, fmt.Errorf("the demo's release %s failed: %s", scene.version, view.Error)
		}
		if scene.runsIn != "" {
			if err := w.testAndInstall(ctx, releases, project, scene.version, scene.runsIn); err != nil {
				return Story{}, err
			}
		}
		story.Chapters = append(story.Chapters, Chapter{Title: scene.title, View: view})
	}
	if err := w.apply(ctx, waiting); err != nil {
		return Story{}, err
	}
	if err := releases.Refresh(ctx, project); err != nil {
		return Story{}, err
	}
	story.Waiting, err = releases.Changes(ctx, project, config.MainLine)
	return story, err
}

func (w *World) testAndInstall(ctx context.Context, releases *release.Service, project *config.Project, version, environment string) error {
	rollouts := rollout.Service{Watcher: releases.Watcher}
	if _, err := rollouts.AddResult(ctx, access.Actor{Name: "sample-ci", Role: access.CI}, project, rollout.Testimony{Name: "smoke", Release: version, Passed: true}); err != nil {
		return err
	}
	m, err := releases.Matrix(ctx, project, version)
	if err != nil {
		return err
	}
	return w.install(environment, m)
}

func (w *World) apply(ctx context.Context, edits []edit) error {
	for _, e := range edits {
		if err := w.commit(ctx, e.component, e.message, map[string]string{e.file: e.addition}); err != nil {
			return err
		}
	}
	return nil
}

// Push commits a change to a component's code, or to its docs alone.
func (w *World) Push(ctx context.Context, component string, code bool) error {
	n := w.pushes.Add(1)
	e := edit{component, fmt.Sprintf("Add example %d to the README", n), "README.md", fmt.Sprintf("\nExample %d.\n", n)}
	if code {
		e = edit{component, fmt.Sprintf("Add feature %d", n), "server/server.go", fmt.Sprintf("\nconst Feature%d = true\n", n)}
	}
	if code && component == "mesh" {
		e.file, e.addition = "src/main/java/Mesh.java", fmt.Sprintf("\nclass Feature%d {}\n", n)
	}
	return w.apply(ctx, []edit{e})
}
