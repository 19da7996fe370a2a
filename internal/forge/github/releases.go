package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/forge"
)

// CreateRelease makes the release unless the tag has one, and returns its address.
func (r *Repo) CreateRelease(ctx context.Context, release forge.Release) (url string, made bool, err error) {
	existing, err := r.releaseOf(ctx, release.Tag)
	if existing != nil || err != nil {
		return existing.GetHTMLURL(), false, err
	}
	err = r.call(ctx, "making the release "+release.Tag+" in", "contents=write", func(api *github.Client) error {
		existing, _, err = api.Repositories.CreateRelease(ctx, r.owner, r.name, &github.RepositoryRelease{
			TagName:    &release.Tag,
			Name:       &release.Tag,
			Body:       &release.Notes,
			Prerelease: &release.Prerelease,
			MakeLatest: new(strconv.FormatBool(release.Latest)),
		})
		return err
	})
	return existing.GetHTMLURL(), err == nil, err
}

// RetractRelease marks a tag's release as one not to use, unless it is marked already.
// It becomes a pre-release, as GitHub never calls one of those the latest. Its assets and its address stay.
func (r *Repo) RetractRelease(ctx context.Context, retraction forge.Retraction) (url string, made bool, err error) {
	mark := " (" + retraction.Mark + ")"
	url, err = r.editRelease(ctx, retraction.Tag, func(existing *github.RepositoryRelease) *github.RepositoryRelease {
		if strings.HasSuffix(existing.GetName(), mark) {
			return nil
		}
		made = true
		return &github.RepositoryRelease{
			Name:       new(cmp.Or(existing.GetName(), retraction.Tag) + mark),
			Body:       new(fmt.Sprintf("%.*s", maxBody, retraction.Warning+"\n\n"+existing.GetBody())),
			Prerelease: new(true),
			MakeLatest: new("false"),
		}
	})
	return url, made && err == nil, err
}

var markInTitle = regexp.MustCompile(` \((\w+)\)$`)

// ReleaseMark reports whether a tag has a release, and returns the mark that it was retracted with, or "".
func (r *Repo) ReleaseMark(ctx context.Context, tag string) (mark string, exists bool, err error) {
	existing, err := r.releaseOf(ctx, tag)
	if match := markInTitle.FindStringSubmatch(existing.GetName()); match != nil {
		mark = match[1]
	}
	return mark, existing != nil, err
}

// releaseOf returns nil if a tag has no release.
func (r *Repo) releaseOf(ctx context.Context, tag string) (existing *github.RepositoryRelease, err error) {
	err = r.call(ctx, "reading the release "+tag+" of", "contents=read", func(api *github.Client) error {
		existing, _, err = api.Repositories.GetReleaseByTag(ctx, r.owner, r.name, tag)
		if status(err) == http.StatusNotFound {
			return nil
		}
		return err
	})
	return existing, err
}

// maxBody is the most characters that GitHub takes in a release's text.
const maxBody = 125_000

// MakeLatest makes a tag's release the latest, if it has one that can be.
func (r *Repo) MakeLatest(ctx context.Context, tag string) error {
	_, err := r.editRelease(ctx, tag, func(existing *github.RepositoryRelease) *github.RepositoryRelease {
		if existing.GetPrerelease() {
			return nil
		}
		return &github.RepositoryRelease{MakeLatest: new("true")}
	})
	return err
}

// editRelease sends the changes that edit returns, if any. The address is "" if the tag has no release.
func (r *Repo) editRelease(
	ctx context.Context, tag string, edit func(*github.RepositoryRelease) *github.RepositoryRelease,
) (url string, err error) {
	existing, err := r.releaseOf(ctx, tag)
	if existing == nil || err != nil {
		return "", err
	}
	if changes := edit(existing); changes != nil {
		err = r.call(ctx, "editing the release "+tag+" in", "contents=write", func(api *github.Client) error {
			_, _, err := api.Repositories.EditRelease(ctx, r.owner, r.name, existing.GetID(), changes)
			return err
		})
	}
	return existing.GetHTMLURL(), err
}
