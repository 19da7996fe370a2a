package plan

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/version"
)

// Observed is a decided component, and what the outside holds under its names.
type Observed struct {
	Component
	// RepoKey is the same for components that share a repository.
	RepoKey string
	// TagCommit and TagDigest are what the version's git tag and image tag already name.
	TagCommit, TagDigest string
	// BaselineMissing is set when the registry says that the baseline's image is not there.
	BaselineMissing bool
	// WantedCandidate is the reference at which CI's build of the head should be.
	WantedCandidate string
	// StaleCandidate is set when the candidate was built before the change that calls for a new image.
	StaleCandidate bool
	RebuildsOnBase bool
	// RegistryError is why the registry's answers are lacking.
	RegistryError string
}

// RegistryUnavailable is the code of a gap that says nothing about the release itself.
const RegistryUnavailable = "registry-unavailable"

// WithdrawnDigest is the code of a gap or a notice about an image that came with a withdrawn release.
const WithdrawnDigest = "withdrawn-digest"

// Assemble makes a plan of a project's components.
func Assemble(project, line string, v version.Version, history History, observed []Observed) Plan {
	p := Plan{Project: project, Line: line, Version: v.String(), Components: []Component{}, Removed: []string{}, Conflicts: []Problem{}, Gaps: []Problem{}}
	for _, o := range observed {
		if o.Action == Publish && o.Candidate != nil {
			o.Digest = o.Candidate.Digest
		}
		if o.Action == Publish {
			o.Existing = o.TagDigest
		}
		p.Components = append(p.Components, o.Component)
		p.checkConflicts(o, observed)
		p.checkGaps(o, history)
	}
	if below := history.Below(v); len(below) > 0 {
		p.Baseline = below[0].Version.String()
		for _, entry := range below[0].Shipped {
			if !slices.ContainsFunc(observed, func(o Observed) bool { return o.Name == entry.Name }) {
				p.Removed = append(p.Removed, entry.Name)
			}
		}
	}
	p.Identify()
	return p
}

func (p *Plan) checkConflicts(o Observed, all []Observed) {
	conflict := func(code, format string, args ...any) {
		p.Conflicts = append(p.Conflicts, Problem{Component: o.Name, Code: code, Message: fmt.Sprintf(format, args...)})
	}
	if o.Action != Publish {
		if o.TagDigest != "" && o.Digest != "" && o.TagDigest != o.Digest {
			conflict("image-tag-exists", "the image tag %s:%s is already %s, so it cannot be an alias of %s", o.Image, p.Version, o.TagDigest, o.Digest)
		}
		return
	}
	if o.TagCommit != "" && o.TagCommit != o.Commit {
		conflict("git-tag-exists", "the git tag %s is already at %s, not at %s; a tag never moves, so choose another version", o.Tag, o.TagCommit, o.Commit)
	}
	switch {
	case o.TagDigest == "":
	case o.Candidate != nil && o.TagDigest != o.Candidate.Digest:
		conflict("image-tag-exists", "the image tag %s:%s is already %s, not %s; a tag never moves, so choose another version", o.Image, o.Tag, o.TagDigest, o.Candidate.Digest)
	case o.Via != ViaPromote && o.TagCommit == "":
		conflict("image-tag-exists", "the image tag %s:%s is already %s, though no git tag built it; a tag never moves, so choose another version", o.Image, o.Tag, o.TagDigest)
	}
	for _, other := range all {
		if other.Action == Publish && other.RepoKey == o.RepoKey && other.Commit != o.Commit && other.Name < o.Name {
			conflict("two-commits", "it shares its repository with %s, and one git tag cannot be at both %.10s and %.10s; give both the same --ref", other.Name, o.Commit, other.Commit)
		}
	}
}

func (p *Plan) checkGaps(o Observed, history History) {
	gap := func(code, format string, args ...any) {
		p.Gaps = append(p.Gaps, Problem{Component: o.Name, Code: code, Message: fmt.Sprintf(format, args...)})
	}
	switch {
	case o.RegistryError != "" && o.Action == Publish:
		gap(RegistryUnavailable, "the registry could not be checked: %s", o.RegistryError)
	case o.RegistryError != "":
		gap(RegistryUnavailable, "the digest of %s:%s is not known: %s", o.Image, o.Tag, o.RegistryError)
	case o.Action == Reuse && o.BaselineMissing:
		gap("reused-image-missing", "the registry lacks the image to reuse, %s; restore it, or publish a new one with --force %s",
			imageref.Ref{Name: o.Image, Tag: o.Tag, Digest: o.Digest}, o.Name)
	case o.Action == Publish && o.WantedCandidate != "" && o.Candidate == nil:
		gap("no-candidate", "CI has not pushed %s, nor an image for an earlier commit with the same inputs; wait for the build", o.WantedCandidate)
	case o.Candidate != nil && history.WithdrawnWith(o.Candidate.Digest) != "":
		gap(WithdrawnDigest, "%s came with %s, which was withdrawn; fix the cause, or build the commit again", o.Candidate.Reference, history.WithdrawnWith(o.Candidate.Digest))
	case o.StaleCandidate:
		gap("stale-candidate", "%s was built before its base image or its build settings changed; run its build again", o.Candidate.Reference)
	}
	for _, base := range o.Bases {
		if o.RebuildsOnBase && base.Error != "" {
			gap(RegistryUnavailable, "it is rebuilt when a base moves, and that could not be checked: %s", base.Error)
		}
	}
}

// Identify sets the plan's id. It leaves out what the registry said, so that a plan made while it was down still holds.
func (p *Plan) Identify() {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q\n", p.Project, p.Version, p.Baseline)
	for _, c := range p.Components {
		baseline := cmp.Or(c.Baseline, &Baseline{})
		fmt.Fprintf(hash, "%q %q %q %q %t %t %q %q %q\n", c.Name, c.Image, c.Commit, c.Action, c.Reason == Forced, c.Alias, baseline.Tag, baseline.ComparedCommit(), c.Build)
	}
	p.ID = fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// Refusal returns the conflicts as an error, or nil.
func (p *Plan) Refusal() error { return p.refuse(fault.Refused, p.Conflicts) }

// Obstacle returns why the plan cannot be carried out now, or nil.
func (p *Plan) Obstacle() error {
	kind := fault.Refused
	if len(p.Conflicts) == 0 && slices.ContainsFunc(p.Gaps, func(gap Problem) bool { return gap.Code == RegistryUnavailable }) {
		kind = fault.Unavailable
	}
	return p.refuse(kind, slices.Concat(p.Conflicts, p.Gaps))
}

func (p *Plan) refuse(kind fault.Kind, problems []Problem) error {
	var causes []error
	for _, problem := range problems {
		causes = append(causes, errors.New("  "+problem.String()))
	}
	if len(causes) == 0 {
		return nil
	}
	return kind.Errorf("%s cannot be released, and nothing was written:\n%w", p.Version, errors.Join(causes...))
}

// Unacknowledged returns the notices that a release manager must accept.
func (p Plan) Unacknowledged() []Problem {
	var notices []Problem
	for _, c := range p.Components {
		for _, notice := range c.Notices {
			if notice.NeedsAcknowledgement {
				notices = append(notices, Problem{Component: c.Name, Code: notice.Code, Message: notice.Message})
			}
		}
	}
	return notices
}
