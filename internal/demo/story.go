package demo

import (
	"context"
	"fmt"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/app"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/evidence"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/release"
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

// scene is some commits, and their release.
type scene struct {
	version, title string
	// runsIn is an environment that runs the release.
	runsIn string
	edits  []edit
}

var script = []scene{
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

var (
	manager = access.Actor{Name: "demo", Role: access.Manager}
	ci      = access.Actor{Name: "sample-ci", Role: access.CI}
)

// Play makes a few releases, and leaves two changes waiting.
func (w *World) Play(ctx context.Context, services *app.Services) (story Story, err error) {
	project := services.Config.Projects[0]
	for _, scene := range script {
		if err := w.apply(ctx, scene.edits); err != nil {
			return Story{}, err
		}
		view, err := publish(ctx, services.Releases, project, scene.version)
		if err != nil {
			return Story{}, err
		}
		if scene.runsIn != "" {
			if err := w.testAndInstall(ctx, services, project, scene); err != nil {
				return Story{}, err
			}
		}
		story.Chapters = append(story.Chapters, Chapter{Title: scene.title, View: view})
	}
	if err := w.apply(ctx, waiting); err != nil {
		return Story{}, err
	}
	if err := services.Watch.Refresh(ctx, project); err != nil {
		return Story{}, err
	}
	story.Waiting, err = services.Watch.Changes(ctx, manager, project, config.MainLine)
	return story, err
}

func publish(
	ctx context.Context, releases *release.Service, project *config.Project, version string,
) (release.View, error) {
	order := release.Order{Request: plan.Request{Version: version}}
	if _, _, err := releases.Start(ctx, manager, project, order); err != nil {
		return release.View{}, err
	}
	if err := releases.Finish(ctx, project, version); err != nil {
		return release.View{}, err
	}
	view, err := releases.Get(ctx, manager, project, version)
	if err == nil && view.State != plan.Published {
		err = fmt.Errorf("the demo's release %s failed: %s", version, view.Error)
	}
	return view, err
}

func (w *World) testAndInstall(ctx context.Context, services *app.Services, project *config.Project, s scene) error {
	passed := evidence.TestResult{Name: "smoke", Release: s.version, Passed: true}
	if _, err := services.Evidence.Add(ctx, ci, project, passed); err != nil {
		return err
	}
	m, err := services.Releases.Matrix(ctx, manager, project, s.version)
	if err != nil {
		return err
	}
	return w.install(s.runsIn, m)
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
func (w *World) Push(ctx context.Context, by access.Actor, project *config.Project, component string, code bool) error {
	if err := by.Authorise(access.PushSample, access.NoProject); err != nil {
		return err
	}
	if _, err := project.Component(component); err != nil {
		return err
	}
	n := w.pushes.Add(1)
	e := edit{component, fmt.Sprintf("Add example %d to the README", n), "README.md", fmt.Sprintf("\nExample %d.\n", n)}
	if code {
		e.message = fmt.Sprintf("Add feature %d", n)
		e.file = "server/server.go"
		e.addition = fmt.Sprintf("\nconst Feature%d = true\n", n)
	}
	if code && component == "mesh" {
		e.file = "src/main/java/Mesh.java"
		e.addition = fmt.Sprintf("\nclass Feature%d {}\n", n)
	}
	return w.apply(ctx, []edit{e})
}
