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
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// tags is where a component's git tag and image tag of one name lead; "" for one that is not there.
type tags struct{ commit, digest string }

func (s *Service) lookUpTags(ctx context.Context, project *config.Project, name, tag string) (tags, error) {
	var found tags
	component, err := project.Component(name)
	if err == nil {
		found.digest, err = s.Registry.Digest(ctx, imageref.ByTag(component.Image, tag))
	}
	if err == nil {
		err = s.Repos.With(ctx, component.Repository, func(repo *gitrepo.Repo) error {
			tagged, _, err := repo.Tag(tag)
			found.commit = tagged.ID
			return err
		})
	}
	if err != nil {
		return tags{}, fmt.Errorf("%s: %w", name, err)
	}
	return found, nil
}

// checkReused stops a release that keeps an image which was withdrawn after its plan was frozen.
func (r *run) checkReused(ctx context.Context) error {
	history, _, err := r.service.historyAround(ctx, r.Release)
	if err != nil {
		return err
	}
	for _, c := range planSoFar(r.Release).Components {
		accepted := slices.ContainsFunc(c.Notices, func(n inputs.Notice) bool { return n.Code == plan.WithdrawnDigest })
		if c.Action != plan.Reuse || accepted {
			continue
		}
		if release := history.WithdrawnWith(c.Digest); release != "" {
			return fault.Refused.Errorf("%s: the image to reuse came with %s, which has been withdrawn; "+
				"cancel this release, and plan again", c.Name, release)
		}
	}
	return nil
}

// checkStillFree looks for conflicts again before the first write, as approval may have taken days.
func (r *run) checkStillFree(ctx context.Context) error {
	hasBegun := func(step plan.Step) bool { return step.MayHaveTagged || step.Status != plan.Pending }
	if r.Progress.ApprovalsNeeded == 0 || slices.ContainsFunc(r.Progress.Steps, hasBegun) {
		return nil
	}
	for _, c := range r.Plan.Components {
		if c.Action != plan.Publish {
			continue
		}
		found, err := r.service.lookUpTags(ctx, r.project, c.Name, c.Tag)
		switch {
		case err != nil:
			return err
		case found.commit != "" && found.commit != c.Commit:
			return fault.Refused.Errorf("%s: the git tag %s has been made meanwhile, at %s and not at %s",
				c.Name, c.Tag, found.commit, c.Commit)
		case found.digest != "" && found.digest != cmp.Or(c.Existing, c.Digest):
			return fault.Refused.Errorf("%s: the image tag %s has been made meanwhile, as %s",
				c.Name, imageref.ByTag(c.Image, c.Tag), found.digest)
		}
	}
	return nil
}

// verify looks once more at every image and every new tag, as a release may have waited for hours.
func (r *run) verify(ctx context.Context) error {
	for _, entry := range r.entries() {
		check := r.verifyReused
		if entry.Tag == r.Version {
			check = r.verifyTagged
		}
		if err := check(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) verifyReused(ctx context.Context, entry plan.Shipped) error {
	image := imageref.ByDigest(entry.Image, entry.Digest)
	digest, err := r.service.Registry.Digest(ctx, image)
	if err != nil {
		return fmt.Errorf("%s: %w", entry.Name, err)
	}
	if digest == "" {
		return fault.Refused.Errorf("%s: %s has gone from the registry", entry.Name, image)
	}
	return nil
}

func (r *run) verifyTagged(ctx context.Context, entry plan.Shipped) error {
	found, err := r.service.lookUpTags(ctx, r.project, entry.Name, entry.Tag)
	switch {
	case err != nil:
		return err
	case found.digest != entry.Digest:
		return fault.Refused.Errorf("%s: the image tag %s was %s, and is now %s",
			entry.Name, imageref.ByTag(entry.Image, entry.Tag), entry.Digest, cmp.Or(found.digest, "gone"))
	case found.commit != entry.TaggedCommit():
		return fault.Refused.Errorf("%s: the git tag %s was at %s, and is now %s",
			entry.Name, entry.Tag, entry.TaggedCommit(), cmp.Or(found.commit, "gone"))
	}
	return nil
}
