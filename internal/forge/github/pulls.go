package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/forge"
)

func pullOf(p *github.PullRequest) forge.Pull {
	pull := forge.Pull{Number: p.GetNumber(), URL: p.GetHTMLURL(), Open: p.GetState() == "open", Base: p.GetBase().GetRef(), Head: p.GetHead().GetSHA()}
	// Before the merge, GitHub gives its trial merge here.
	if p != nil && p.MergedAt != nil {
		pull.MergeCommit = p.GetMergeCommitSHA()
	}
	return pull
}

// OpenPull opens a pull request, unless its branch has or had one.
func (r *Repo) OpenPull(ctx context.Context, p forge.Proposal) (pull forge.Pull, made bool, err error) {
	err = r.call(ctx, "opening a pull request in", "pull_requests=write", func(api *github.Client) error {
		existing, _, err := api.PullRequests.List(ctx, r.owner, r.name, &github.PullRequestListOptions{State: "all", Head: r.owner + ":" + p.Branch})
		if err != nil {
			return err
		}
		if len(existing) > 0 {
			pull = pullOf(existing[0])
			return nil
		}
		opened, _, err := api.PullRequests.Create(ctx, r.owner, r.name, &github.NewPullRequest{Title: &p.Title, Body: &p.Body, Head: &p.Branch, Base: &p.Base})
		pull, made = pullOf(opened), err == nil
		return err
	})
	return pull, made, err
}

// Pull returns a pull request.
func (r *Repo) Pull(ctx context.Context, number int) (pull forge.Pull, err error) {
	err = r.call(ctx, fmt.Sprintf("reading pull request %d of", number), "pull_requests=read", func(api *github.Client) error {
		got, _, err := api.PullRequests.Get(ctx, r.owner, r.name, number)
		pull = pullOf(got)
		return err
	})
	return pull, err
}

// ClosePull closes a pull request if it is open.
func (r *Repo) ClosePull(ctx context.Context, number int) error {
	if pull, err := r.Pull(ctx, number); err != nil || !pull.Open {
		return err
	}
	return r.call(ctx, fmt.Sprintf("closing pull request %d of", number), "pull_requests=write", func(api *github.Client) error {
		_, _, err := api.PullRequests.Edit(ctx, r.owner, r.name, number, &github.PullRequest{State: github.String("closed")})
		return err
	})
}

// maxDescription is GitHub's limit on a status's text.
const maxDescription = 140

// SetStatus gives a commit a passing status, unless that is already its latest under the name.
func (r *Repo) SetStatus(ctx context.Context, commit, name, text string) (made bool, err error) {
	// GitHub refuses characters of four bytes here.
	runes := []rune(strings.Map(func(r rune) rune {
		if r > 0xFFFF || r < ' ' {
			return '?'
		}
		return r
	}, text))
	if len(runes) > maxDescription {
		runes = append(runes[:maxDescription-1], '…')
	}
	text = string(runes)
	err = r.call(ctx, "setting a status in", "statuses=write", func(api *github.Client) error {
		statuses, err := all(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
			return api.Repositories.ListStatuses(ctx, r.owner, r.name, commit, &page)
		})
		latest := slices.IndexFunc(statuses, func(s *github.RepoStatus) bool { return s.GetContext() == name })
		if err != nil || latest >= 0 && statuses[latest].GetDescription() == text {
			return err
		}
		_, _, err = api.Repositories.CreateStatus(ctx, r.owner, r.name, commit, &github.RepoStatus{State: github.String("success"), Context: &name, Description: &text})
		made = err == nil
		return err
	})
	return made, err
}
