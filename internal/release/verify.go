package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// tagsOf returns what a component's git tag and image tag of one name lead to now; "" for one that is not there.
func (s *Service) tagsOf(ctx context.Context, project *config.Project, name, tag string) (commit, digest string, err error) {
	component, err := project.Component(name)
	if err == nil {
		digest, err = s.Registry.Digest(ctx, imageref.ByTag(component.Image, tag))
	}
	if err == nil {
		err = s.Mirrors.With(ctx, component.Source, func(repo *gitrepo.Repo) error {
			tagged, _, err := repo.Tag(tag)
			commit = tagged.ID
			return err
		})
	}
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", name, err)
	}
	return commit, digest, nil
}

// checkStillFree looks for conflicts again before the first write, as approval may have taken days.
func (r *run) checkStillFree(ctx context.Context) error {
	hasBegun := slices.ContainsFunc(r.Progress.Steps, func(step plan.Step) bool { return step.MayHaveTagged || step.Status != plan.Pending })
	if hasBegun || r.Progress.ApprovalsNeeded == 0 {
		return nil
	}
	for _, c := range r.Release.Plan.Components {
		if c.Action != plan.Publish {
			continue
		}
		switch commit, digest, err := r.tagsOf(ctx, r.project, c.Name, c.Tag); {
		case err != nil:
			return err
		case commit != "" && commit != c.Commit:
			return fault.Refused.Errorf("%s: the git tag %s has been made meanwhile, at %s and not at %s", c.Name, c.Tag, commit, c.Commit)
		case digest != "" && digest != cmp.Or(c.Existing, c.Digest):
			return fault.Refused.Errorf("%s: the image tag %s:%s has been made meanwhile, as %s", c.Name, c.Image, c.Tag, digest)
		}
	}
	return nil
}

// verify looks once more at every image and every new tag, as a release may have waited for hours.
func (r *run) verify(ctx context.Context) error {
	for _, entry := range r.shipped() {
		if entry.Tag != r.Version {
			if digest, err := r.Registry.Digest(ctx, imageref.ByDigest(entry.Image, entry.Digest)); err != nil {
				return fmt.Errorf("%s: %w", entry.Name, err)
			} else if digest == "" {
				return fault.Refused.Errorf("%s: %s@%s has gone from the registry", entry.Name, entry.Image, entry.Digest)
			}
			continue
		}
		switch commit, digest, err := r.tagsOf(ctx, r.project, entry.Name, entry.Tag); {
		case err != nil:
			return err
		case digest != entry.Digest:
			return fault.Refused.Errorf("%s: the image tag %s:%s was %s, and is now %s", entry.Name, entry.Image, entry.Tag, entry.Digest, cmp.Or(digest, "gone"))
		case commit != entry.TaggedCommit():
			return fault.Refused.Errorf("%s: the git tag %s was at %s, and is now %s", entry.Name, entry.Tag, entry.TaggedCommit(), cmp.Or(commit, "gone"))
		}
	}
	return nil
}
