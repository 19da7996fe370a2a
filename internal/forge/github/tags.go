package github

import (
	"context"
	"net/http"

	"github.com/google/go-github/v60/github"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// CreateTag makes a lightweight tag, and reports whether it had to. A tag that
// leads to another commit is fault.Refused; it is never moved.
func (r *Repo) CreateTag(ctx context.Context, name, commit string) (made bool, err error) {
	ref := "refs/tags/" + name
	err = r.call(ctx, "making the tag "+name+" in", "contents=write", func(api *github.Client) error {
		existing, _, err := api.Git.GetRef(ctx, r.owner, r.name, ref)
		if err == nil {
			return r.checkTag(ctx, api, existing, commit)
		}
		if status(err) != http.StatusNotFound {
			return err
		}

		tag := &github.Reference{Ref: &ref, Object: &github.GitObject{SHA: &commit}}
		_, _, err = api.Git.CreateRef(ctx, r.owner, r.name, tag)
		made = err == nil
		if status(err) != http.StatusUnprocessableEntity {
			return err
		}

		// Another writer may have been first. If not, the refusal stands.
		existing, _, _ = api.Git.GetRef(ctx, r.owner, r.name, ref)
		if existing == nil {
			return err
		}
		return r.checkTag(ctx, api, existing, commit)
	})
	return made, err
}

// checkTag refuses a tag that does not lead to the commit, through any annotations.
func (r *Repo) checkTag(ctx context.Context, api *github.Client, tag *github.Reference, commit string) error {
	target := tag.GetObject()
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
}
