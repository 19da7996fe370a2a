package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/forge"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/remote"
)

// need is a permission on a forge, what it is for, and how bad its lack is.
type need struct {
	permission, purpose string
	without             Status
}

func needsOf(c *config.Component) []need {
	needs := []need{{"contents=write", "tags and releases", Failed}}
	switch {
	case c.Publish.Via == plan.ViaDispatch:
		needs = append(needs, need{"actions=write", "starting " + c.Publish.Workflow, Failed})
	case c.Publish.Workflow == plan.NoWorkflow:
	case c.Publish.Workflow != "":
		needs = append(needs, need{"actions=read", "following " + c.Publish.Workflow, Failed})
	case c.Publish.Via == plan.ViaTag:
		needs = append(needs, need{"actions=read", "following the build of a tag, if a workflow makes it", Warning})
	}
	return append(needs,
		need{"pull_requests=read", "verdicts on pull requests", Warning},
		need{"statuses=write", "verdicts on pull requests", Warning},
		need{"workflows=write", "tagging an older commit whose workflows differ", Warning},
	)
}

// forgeChecks tries a repository's forge, if it is on one. With required, the project cannot do without the API.
func forgeChecks(repos *remote.Repos, repo config.Repository, required bool, needs []need) []check {
	if repo.Forge == "" {
		return nil
	}
	return []check{{string(repo.Forge), repo.WebURL, func(ctx context.Context) Finding {
		hosted := repos.Forge(repo)
		if !hosted.Supports(forge.API) {
			return noCredentials(required)
		}
		grants, err := hosted.Grants(ctx)
		if err != nil {
			return failed(err, "Check that the token has not expired and covers this repository, "+
				"or the App's id, key and installation.")
		}
		return judgeGrants(grants, needs)
	}}}
}

func noCredentials(required bool) Finding {
	f := Finding{
		Status:  Warning,
		Message: "there are no credentials for the API, so no statuses or GitHub releases",
		Remedy:  "Set HOLDFAST_GITHUB_TOKEN, or github.tokenFile or github.app in the configuration.",
	}
	if required {
		f.Status = Failed
		f.Message = "there are no credentials for the API, which a dispatch or a pull request needs"
	}
	return f
}

func judgeGrants(grants forge.Grants, needs []need) Finding {
	var all, lacking []string
	status := Warning
	for _, n := range needs {
		all = append(all, n.permission)
		if grants.Allow(n.permission) {
			continue
		}
		lacking = append(lacking, fmt.Sprintf("%s (for %s)", n.permission, n.purpose))
		if n.without == Failed {
			status = Failed
		}
	}
	switch {
	case grants == nil:
		return Finding{
			Status:  Warning,
			Message: "the token is accepted, but GitHub does not disclose its permissions",
			Remedy:  "See in the token's settings that it has " + strings.Join(all, ", ") + ".",
		}
	case len(lacking) > 0:
		return Finding{
			Status:  status,
			Message: "lacks " + strings.Join(lacking, ", "),
			Remedy: "Add the permission to the App and accept it on the installation. " +
				"A classic token needs the scopes repo and workflow, and an owner who may push.",
		}
	}
	return passed("has %s", strings.Join(all, ", "))
}
