package watch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
)

const (
	// maxAncestors bounds the search for a commit that CI built.
	maxAncestors = 100
	// baseTimeout is short, as a base's registry is often out of reach of a build network.
	baseTimeout = 10 * time.Second
)

func (o *observation) findBases(ctx context.Context) error {
	if o.config.BaseImage == plan.BaseIgnore {
		return nil
	}
	images, err := o.judge.Bases(o.side())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, baseTimeout)
	defer cancel()
	o.Bases = make([]plan.Base, len(images))
	var lookups sync.WaitGroup
	for i, image := range images {
		base := &o.Bases[i]
		if base.Image = image; o.Baseline != nil {
			base.Recorded = o.Baseline.Bases[image]
		}
		if digest := imageref.Split(image).Digest; digest != "" {
			base.Current = digest
			continue
		}
		lookups.Go(func() {
			reference, err := imageref.Parse(image)
			if err == nil {
				base.Current, err = o.Registry.Digest(ctx, reference)
			}
			if err != nil {
				base.Error = err.Error()
			} else if base.Current == "" {
				base.Error = "the registry has no " + image
			}
		})
	}
	lookups.Wait()
	return nil
}

// checkTargets looks at everything that the release would write or rely on.
func (o *observation) checkTargets(ctx context.Context) error {
	if o.Action == plan.Reuse {
		if o.Baseline.Release != "" {
			digest, answered := o.digest(ctx, imageref.ByDigest(o.Image, o.Digest))
			o.BaselineMissing = answered && digest == ""
		}
		if o.Alias {
			o.TagDigest, _ = o.digest(ctx, imageref.ByTag(o.Image, o.version.String()))
		}
		return nil
	}
	// v1.2.0 and 1.2.0 are one version, so a tag in either spelling can conflict.
	for _, tag := range []string{o.version.Key(), "v" + o.version.Key()} {
		existing, found, err := o.repo.Tag(tag)
		if err != nil {
			return err
		}
		if found && (existing.ID != o.Commit || tag == o.Tag && o.TagCommit == "") {
			o.TagCommit = existing.ID
		}
	}
	o.TagDigest, _ = o.digest(ctx, imageref.ByTag(o.Image, o.Tag))
	if o.Via != plan.ViaPromote {
		return nil
	}
	if err := o.findCandidate(ctx); err != nil {
		return err
	}
	if o.Lead && o.project.WriteBack.InLead() && o.Candidate == nil {
		o.WantedCandidate = "" // The image that counts is that of the write-back, which the release waits for.
	}
	o.checkRebuilt(ctx)
	return o.warnOfOverwrite()
}

// findCandidate takes the head's image, or that of the nearest ancestor with the same inputs: CI skips some commits.
func (o *observation) findCandidate(ctx context.Context) (err error) {
	wanted, err := o.config.Candidate(o.Commit)
	if err != nil {
		return err
	}
	o.WantedCandidate = wanted.String()
	if o.Reason == plan.CarriesVersion && o.Baseline.Digest != "" {
		reference := imageref.ByDigest(o.Image, o.Baseline.Digest)
		if digest, answered := o.digest(ctx, reference); digest != "" || !answered {
			o.Candidate = &plan.Candidate{Reference: reference.String(), Commit: o.Baseline.Commit, Digest: o.Baseline.Digest}
			return nil
		}
	}
	looked := 0
	for commit, err := range o.repo.Ancestors(o.head) {
		if looked++; err != nil || looked > maxAncestors || o.RegistryError != "" {
			return err
		}
		verdict, err := o.judge.Review(o.side(), inputs.Side{Tree: commit.Tree, Build: o.Build})
		if err != nil {
			return err
		}
		// Forcing is the answer to a changed workflow, so it cannot take an image from before that change.
		predatesWorkflow := slices.ContainsFunc(verdict.Notices, func(n inputs.Notice) bool { return n.Code == inputs.WorkflowChanged })
		if verdict.Outcome == inputs.Changed || predatesWorkflow && o.Reason == plan.Forced {
			continue
		}
		reference, err := o.config.Candidate(commit.ID)
		if err != nil {
			return err
		}
		if digest, _ := o.digest(ctx, reference); digest != "" {
			o.Candidate = &plan.Candidate{Reference: reference.String(), Commit: commit.ID, Digest: digest}
			return nil
		}
	}
	return nil
}

// checkRebuilt refuses the old image where a new one is the whole point.
func (o *observation) checkRebuilt(ctx context.Context) {
	if o.Candidate == nil || o.Reason == plan.Forced || o.Baseline == nil {
		return
	}
	if o.Candidate.Digest == o.Baseline.Digest && (o.Reason == plan.BaseMoved || o.Reason == inputs.SettingsChanged) {
		o.StaleCandidate = true
		return
	}
	for i, base := range o.Bases {
		if !base.Moved() {
			continue
		}
		repository := imageref.Split(base.Image).Name
		stale, err := o.Registry.Predates(ctx, o.Candidate.Ref(), imageref.ByDigest(repository, base.Recorded), imageref.ByDigest(repository, base.Current))
		switch {
		case err != nil:
			o.Bases[i].Error = err.Error()
		case stale && o.RebuildsOnBase:
			o.StaleCandidate = true
		case stale:
			o.Bases[i].Predated = true
		}
	}
}

func (o *observation) warnOfOverwrite() error {
	workflows, err := o.judge.Workflows(o.side())
	for _, name := range slices.Sorted(maps.Keys(workflows)) {
		if plan.StartsOnTag(workflows[name], o.Tag) {
			o.Notify(inputs.Notice{
				Code:    "workflow-overwrites-tag",
				Message: fmt.Sprintf("The git tag %s starts %s, which may overwrite the promoted image. Stop it running on tags, or use \"via: tag\".", o.Tag, name),
			})
		}
	}
	return err
}

// FindCandidate looks for the image to promote for a lead whose commit the write-back has settled. It returns nil if CI has not built it yet.
func (w *Watcher) FindCandidate(ctx context.Context, project *config.Project, planned, settled plan.Component) (*plan.Candidate, error) {
	component, err := project.Component(planned.Name)
	if err != nil {
		return nil, err
	}
	var o *observation
	err = w.Mirrors.With(ctx, component.Source, func(repo *gitrepo.Repo) (err error) {
		o = scope{Watcher: w, project: project, line: project.Lines[0]}.begin(repo, component)
		before, err := repo.Commit(planned.Commit)
		if err == nil {
			o.head, err = repo.Commit(settled.Commit)
		}
		if err != nil {
			return err
		}
		o.Component = settled
		written, err := o.judge.Compare(inputs.Side{Tree: before.Tree, Build: o.Build}, o.side())
		if err != nil {
			return err
		}
		if written.Outcome == inputs.Changed && o.Reason == plan.CarriesVersion {
			o.Reason = written.Reason
		}
		return o.findCandidate(ctx)
	})
	if err == nil && o.RegistryError != "" {
		err = fault.Unavailable.Errorf("%s", o.RegistryError)
	}
	if err != nil {
		return nil, err
	}
	return o.Candidate, nil
}
