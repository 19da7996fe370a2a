package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/manifests"
	"github.com/holdfast-release/holdfast/internal/remote"
)

// headManifests is a component's install manifests on its branch. They are read once, for all the checks.
type headManifests struct {
	once sync.Once
	set  manifests.Set
	err  error

	repos     *remote.Repos
	component *config.Component
	sources   []manifests.Source
}

func (h *headManifests) read(ctx context.Context) (manifests.Set, error) {
	h.once.Do(func() {
		h.err = h.repos.With(ctx, h.component.Repository, func(repo *gitrepo.Repo) error {
			head, err := repo.Branch(h.component.Branch)
			if err == nil {
				h.set = manifests.NewReader(repo).Read(head.Tree, h.sources)
			}
			return err
		})
	})
	return h.set, h.err
}

func manifestChecks(repos *remote.Repos, project *config.Project) (checks []check) {
	for _, c := range project.Components {
		head := &headManifests{repos: repos, component: c, sources: project.ManifestsOf(c.Name)}
		if len(head.sources) == 0 {
			continue
		}
		checks = append(checks, check{"manifests", project.Name + "/" + c.Name, head.tryPaths})
		for _, env := range project.Environments {
			if env.Listing == "" {
				try := func(ctx context.Context) Finding { return head.tryReading(ctx, env) }
				checks = append(checks, check{"manifests-read", project.Name + "/" + env.Name, try})
			}
		}
	}
	return checks
}

func (h *headManifests) tryPaths(ctx context.Context) Finding {
	set, err := h.read(ctx)
	if err != nil {
		return failed(err, "Mend the check \"git-read\" first.")
	}
	if problems := set.Problems(); len(problems) > 0 {
		return Finding{
			Status:  Failed,
			Message: strings.Join(problems, "; "),
			Remedy:  "Correct \"paths\" or \"exclude\" under manifests. They start at the repository's root.",
		}
	}
	return passed("every path has objects, %d in all", len(set.Objects))
}

func (h *headManifests) tryReading(ctx context.Context, env *config.Environment) Finding {
	set, err := h.read(ctx)
	if err != nil || len(set.Objects) == 0 {
		return Finding{Status: Warning, Message: "not checked: no object is known", Remedy: "Mend \"manifests\" first."}
	}
	client, err := connect(env)
	if err != nil {
		return notAsked(err)
	}
	wants, _ := manifests.Move{To: set}.Wants()
	needs, err := client.NeedsToSee(ctx, wants)
	if err != nil {
		return notAsked(err)
	}
	lacking, err := denied(ctx, client, needs)
	if err != nil {
		return notAsked(err)
	}
	if len(lacking) == 0 {
		return passed("may read the manifests of %s", h.component.Name)
	}
	return Finding{
		Status:  Failed,
		Message: "may not " + strings.Join(slices.Compact(lacking), "; "),
		Remedy: "Grant deploy/rbac-manifests.yaml, with \"get\" on any other kind that is named here. " +
			"In the Helm chart, set rbac.manifests.",
	}
}
