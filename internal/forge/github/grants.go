package github

import (
	"context"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/forge"
)

// Grants checks the credentials and returns what they may do, without a write.
// It is nil for a fine-grained token, whose permissions GitHub does not disclose.
func (r *Repo) Grants(ctx context.Context) (grants forge.Grants, err error) {
	err = r.call(ctx, "reading", "metadata=read", func(api *github.Client) error {
		repo, response, err := api.Repositories.Get(ctx, r.owner, r.name)
		if err == nil && response.Header.Values("X-OAuth-Scopes") != nil {
			grants = classicGrants(repo, strings.Fields(strings.ReplaceAll(response.Header.Get("X-OAuth-Scopes"), ",", " ")))
		}
		return err
	})
	if err != nil || r.client.AppID == 0 {
		return grants, err
	}
	installation, err := r.installation(ctx)
	if err != nil {
		return nil, err
	}
	p, err := installation.Permissions()
	return forge.Grants{"contents": p.GetContents(), "pull_requests": p.GetPullRequests(), "statuses": p.GetStatuses(), "actions": p.GetActions(), "workflows": p.GetWorkflows()}, err
}

// classicGrants needs both the token's scope and its owner's access.
func classicGrants(repo *github.Repository, scopes []string) forge.Grants {
	level := func(scoped bool) string {
		if scoped && repo.Permissions["push"] {
			return "write"
		}
		return "read"
	}
	whole := slices.Contains(scopes, "repo") || slices.Contains(scopes, "public_repo") && !repo.GetPrivate()
	return forge.Grants{
		"contents": level(whole), "pull_requests": level(whole), "actions": level(whole),
		"statuses": level(whole || slices.Contains(scopes, "repo:status")), "workflows": level(whole && slices.Contains(scopes, "workflow")),
	}
}
