package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/plan"
)

func repositoryChecks(project *config.Project) (checks []check) {
	for _, c := range project.Components {
		var branches []string
		for _, line := range project.Lines {
			branches = append(branches, line.BranchOf(c))
		}
		checks = append(checks, gitChecks(c.Source, branches)...)
		needs := []need{{"contents=write", "tags and releases", Failed}}
		if c.Publish.Via == plan.ViaDispatch {
			needs = append(needs, need{"actions=write", "starting " + c.Publish.Workflow, Failed})
		} else if c.Publish.Workflow != "" {
			needs = append(needs, need{"actions=read", "following " + c.Publish.Workflow, Failed})
		}
		needs = append(needs, need{"pull_requests=read", "verdicts on pull requests", Warning}, need{"statuses=write", "verdicts on pull requests", Warning},
			need{"workflows=write", "tagging an older commit whose workflows differ", Warning})
		checks = append(checks, gitHubChecks(c.Repository, c.Publish.Via == plan.ViaDispatch, needs)...)
	}
	if w := project.WriteBack; w != nil {
		if !w.InLead() {
			checks = append(checks, gitChecks(w.Source, []string{w.Branch})...)
		}
		if w.Via == config.ViaPullRequest {
			checks = append(checks, gitHubChecks(w.Repository, true, []need{{"pull_requests=write", "the write-back", Failed}})...)
		}
	}
	return checks
}

func gitChecks(source gitrepo.Source, branches []string) []check {
	mendRead := "Check the URL. Over HTTPS, give a token in HOLDFAST_GIT_TOKEN or auth.tokenEnv; over SSH, auth.sshKeyFile and auth.knownHostsFile."
	mendPush := "Give the token or key write access to the repository: Holdfast pushes tags and write-backs."
	if source.IsLocal() {
		mendRead, mendPush = "Check the path, which is relative to the configuration.", "Let this user write to the repository: Holdfast makes tags there."
	}
	return []check{
		{"git-read", source.String(), func(ctx context.Context) Finding {
			missing, err := source.MissingBranches(ctx, slices.Compact(slices.Sorted(slices.Values(branches))))
			if err != nil || len(missing) == 0 {
				return outcome(err, "can be read", mendRead)
			}
			f := Finding{Status: Warning, Remedy: "Push the branch, or correct \"branch\" in the component or the line."}
			// A line's branch may be cut later, but the first is the one that every release starts from.
			if slices.Contains(missing, branches[0]) {
				f.Status = Failed
			}
			missing[0] = cmp.Or(missing[0], "by default")
			f.Message = "has no branch " + strings.Join(missing, ", ")
			return f
		}},
		{"git-push", source.String(), func(ctx context.Context) Finding { return outcome(source.CheckPush(ctx), "takes a push", mendPush) }},
	}
}

// need is a permission on GitHub, what it is for, and how bad its lack is.
type need struct {
	permission, purpose string
	without             Status
}

func gitHubChecks(repo config.Repository, required bool, needs []need) []check {
	if repo.WebURL == "" {
		return nil
	}
	return []check{{"github", repo.WebURL, func(ctx context.Context) Finding {
		const signIn = "Set HOLDFAST_GITHUB_TOKEN, or github.tokenFile or github.app in the configuration."
		switch {
		case repo.GitHub == nil && required:
			return Finding{Status: Failed, Message: "there are no credentials for the API, which a dispatch or a pull request needs", Remedy: signIn}
		case repo.GitHub == nil:
			return Finding{Status: Warning, Message: "there are no credentials for the API, so no statuses or GitHub releases", Remedy: signIn}
		}
		grants, err := repo.GitHub.Grants(ctx)
		if err != nil {
			return failed(err, "Check that the token has not expired and covers this repository, or the App's id, key and installation.")
		}
		var all, lacking []string
		status := Warning
		for _, n := range needs {
			if all = append(all, n.permission); !grants.Allow(n.permission) {
				lacking = append(lacking, fmt.Sprintf("%s (for %s)", n.permission, n.purpose))
				if n.without == Failed {
					status = Failed
				}
			}
		}
		switch {
		case grants == nil:
			return Finding{Status: Warning, Message: "the token is accepted, but GitHub does not disclose its permissions", Remedy: "See in the token's settings that it has " + strings.Join(all, ", ") + "."}
		case len(lacking) > 0:
			return Finding{Status: status, Message: "lacks " + strings.Join(lacking, ", "),
				Remedy: "Add the permission to the App and accept it on the installation. A classic token needs the scopes repo and workflow, and an owner who may push."}
		}
		return passed("has %s", strings.Join(all, ", "))
	}}}
}
