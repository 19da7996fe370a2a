package github

import (
	"context"
	"net/http"
	"strconv"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge"
)

// CreateTag makes a lightweight tag, and reports whether it had to. A tag that
// leads to another commit is fault.Refused; it is never moved.
func (r *Repo) CreateTag(ctx context.Context, name, commit string) (made bool, err error) {
	err = r.call(ctx, "making the tag "+name+" in", "contents=write", func(api *github.Client) error {
		ref := "refs/tags/" + name
		existing, _, err := api.Git.GetRef(ctx, r.owner, r.name, ref)
		if status(err) == http.StatusNotFound {
			_, _, err = api.Git.CreateRef(ctx, r.owner, r.name, &github.Reference{Ref: &ref, Object: &github.GitObject{SHA: &commit}})
			if made = err == nil; status(err) != http.StatusUnprocessableEntity {
				return err
			}
			// Another writer may have been first. If not, the refusal stands.
			if existing, _, _ = api.Git.GetRef(ctx, r.owner, r.name, ref); existing == nil {
				return err
			}
		} else if err != nil {
			return err
		}
		target := existing.GetObject()
		for target.GetType() == "tag" {
			annotation, _, err := api.Git.GetTag(ctx, r.owner, r.name, target.GetSHA())
			if err != nil {
				return err
			}
			target = annotation.GetObject()
		}
		if target.GetSHA() != commit {
			return fault.Refused.Errorf("it is already at %s, not at %s", target.GetSHA(), commit)
		}
		return nil
	})
	return made, err
}

// CreateRelease makes the release unless the tag has one, and returns its address.
func (r *Repo) CreateRelease(ctx context.Context, release forge.Release) (url string, made bool, err error) {
	err = r.call(ctx, "making the release "+release.Tag+" in", "contents=write", func(api *github.Client) error {
		existing, _, err := api.Repositories.GetReleaseByTag(ctx, r.owner, r.name, release.Tag)
		if status(err) == http.StatusNotFound {
			existing, _, err = api.Repositories.CreateRelease(ctx, r.owner, r.name, &github.RepositoryRelease{
				TagName: &release.Tag, Name: &release.Tag, Body: &release.Notes,
				Prerelease: &release.Prerelease, MakeLatest: github.String(strconv.FormatBool(release.Latest)),
			})
			made = err == nil
		}
		url = existing.GetHTMLURL()
		return err
	})
	return url, made, err
}
