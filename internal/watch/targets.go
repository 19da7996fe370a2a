package watch

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// checkTargets looks at everything that the release would write or rely on.
func (o *observation) checkTargets(ctx context.Context) error {
	if o.Action == plan.Reuse {
		o.checkReused(ctx)
		return nil
	}
	if err := o.findGitTag(); err != nil {
		return err
	}
	o.TagDigest, _ = o.digest(ctx, imageref.ByTag(o.Image, o.Tag))
	if o.BuiltFromTag() {
		return o.findWorkflows()
	}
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

func (o *observation) checkReused(ctx context.Context) {
	// A baseline that is only a tag has just been looked up.
	if o.Baseline.Release != "" {
		digest, answered := o.digest(ctx, imageref.ByDigest(o.Image, o.Digest))
		o.BaselineMissing = answered && digest == ""
	}
	if o.Alias {
		o.TagDigest, _ = o.digest(ctx, imageref.ByTag(o.Image, o.version.String()))
	}
}

// findGitTag notes where the version's tag is. v1.2.0 and 1.2.0 are one version, so either spelling can conflict.
func (o *observation) findGitTag() error {
	for _, tag := range []string{o.version.Key(), "v" + o.version.Key()} {
		existing, found, err := o.repo.Tag(tag)
		if err != nil {
			return err
		}
		conflicts := found && existing.ID != o.Commit
		isAlreadyMade := found && tag == o.Tag && o.TagCommit == ""
		if conflicts || isAlreadyMade {
			o.TagCommit = existing.ID
		}
	}
	return nil
}

// findWorkflows notes whose runs build the image: the workflow that is configured, or else those that seem to.
func (o *observation) findWorkflows() error {
	if o.config.Repository.Forge == "" {
		return nil
	}
	if named := o.config.Publish.Workflow; named != "" {
		o.Workflows = []string{named}
		_, err := o.repo.ReadFile(o.head, ".github/workflows/"+named)
		if fault.KindOf(err) == fault.NotFound {
			message := "The commit has no workflow " + named + ", whose run the image waits for. Check publish.workflow."
			o.Notify(inputs.Notice{Code: "workflow-missing", Message: message})
		}
		return nil
	}
	workflows, err := o.judge.Workflows(o.side())
	o.Workflows = plan.Builders(workflows, o.Tag, o.Image)
	return err
}

func (o *observation) warnOfOverwrite() error {
	workflows, err := o.judge.Workflows(o.side())
	for _, name := range slices.Sorted(maps.Keys(workflows)) {
		if plan.StartsOnTag(workflows[name], o.Tag) {
			o.Notify(inputs.Notice{
				Code: "workflow-overwrites-tag",
				Message: fmt.Sprintf("The git tag %s starts %s, which may overwrite the promoted image. "+
					"Stop it running on tags, or use \"via: tag\".", o.Tag, name),
			})
		}
	}
	return err
}
