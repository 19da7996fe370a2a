package github

import (
	"context"
	"net/http"
	"strconv"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/forge"
)

// CreateRelease makes the release unless the tag has one, and returns its address.
func (r *Repo) CreateRelease(ctx context.Context, release forge.Release) (url string, made bool, err error) {
	err = r.call(ctx, "making the release "+release.Tag+" in", "contents=write", func(api *github.Client) error {
		existing, _, err := api.Repositories.GetReleaseByTag(ctx, r.owner, r.name, release.Tag)
		if status(err) == http.StatusNotFound {
			existing, _, err = api.Repositories.CreateRelease(ctx, r.owner, r.name, &github.RepositoryRelease{
				TagName:    &release.Tag,
				Name:       &release.Tag,
				Body:       &release.Notes,
				Prerelease: &release.Prerelease,
				MakeLatest: new(strconv.FormatBool(release.Latest)),
			})
			made = err == nil
		}
		url = existing.GetHTMLURL()
		return err
	})
	return url, made, err
}
