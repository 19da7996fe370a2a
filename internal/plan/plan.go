// Package plan decides what a release does, from plain values.
//
// A Component goes through two stages. Decide turns what git shows into a
// verdict and an action. Assemble then checks the components against each other
// and against what the registry holds, and lists what stands in the way.
package plan

import (
	"cmp"
	"time"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// The ways in which a changed component gets its image.
const (
	ViaTag      = "tag"
	ViaPromote  = "promote"
	ViaDispatch = "dispatch"
	ViaReport   = "report"
)

// The answers to a base image that has moved.
const (
	BaseNotify  = "notify"
	BaseRebuild = "rebuild"
	BaseIgnore  = "ignore"
)

// The choices of the configuration; the first of each is the default.
var (
	Vias         = []string{ViaTag, ViaPromote, ViaDispatch, ViaReport}
	BasePolicies = []string{BaseNotify, BaseRebuild, BaseIgnore}
)

// Action is what a release does with a component.
type Action string

// The two actions.
const (
	Publish Action = "publish"
	Reuse   Action = "reuse"
)

// The reasons that do not come from comparing two commits.
const (
	NoBaseline     inputs.Reason = "no-baseline"
	BaselineLost   inputs.Reason = "baseline-lost"
	Forced         inputs.Reason = "forced"
	ImageMoved     inputs.Reason = "image-moved"
	BaseMoved      inputs.Reason = "base-image-moved"
	SameImage      inputs.Reason = "same-image"
	CarriesVersion inputs.Reason = "lead"
	FromCandidate  inputs.Reason = "from-candidate"
	ImageDiffers   inputs.Reason = "image-differs"
	Unknown        inputs.Reason = "error"
)

// Request is what a release manager asks for.
type Request struct {
	Version string            `json:"version" example:"v1.2.0"`
	Refs    map[string]string `json:"refs,omitempty" doc:"A branch, tag or commit for a component, in place of its branch."`
	From    string            `json:"from,omitempty" doc:"A published release whose digests this one ships, but for the lead."`
	Force   []string          `json:"force,omitempty" doc:"Components to publish whatever their verdict."`
	Reason  string            `json:"reason,omitempty" maxLength:"2000" doc:"Why they are forced. It is stored with the release."`
}

// Plan is what a release would do.
type Plan struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	Version string `json:"version"`
	Line    string `json:"line"`
	// Baseline is the release that this one follows, or "" for the first.
	Baseline   string      `json:"baseline"`
	Components []Component `json:"components"`
	// Removed are the components of the baseline that the project no longer has.
	Removed   []string   `json:"removed"`
	WriteBack *WriteBack `json:"writeBack,omitempty"`
	// Conflicts refuse the release for good; Gaps, until something outside is mended or arrives.
	Conflicts []Problem `json:"conflicts"`
	Gaps      []Problem `json:"gaps"`
}

// WriteBack is where a release puts its references.
type WriteBack struct {
	Repo   string `json:"repo"`
	Branch string `json:"branch"`
	Via    string `json:"via"`
	// Diff is a preview, with zeros for the digests that are not built yet. It is "" if no file would change.
	Diff string `json:"diff"`
}

// Problem is something that stands in a release's way.
type Problem struct {
	Component string `json:"component,omitempty"`
	Code      string `json:"code"`
	Message   string `json:"message"`
}

func (p Problem) String() string {
	if p.Component == "" {
		return p.Message
	}
	return p.Component + ": " + p.Message
}

// Change is one commit of a change set.
type Change struct {
	Commit  string    `json:"commit"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	// PullRequest is the number that GitHub put in the message when it merged one, or 0.
	PullRequest int `json:"pullRequest,omitempty"`
}

// ChangeSet is a verdict and the commits behind it.
type ChangeSet struct {
	inputs.Verdict
	// Commits are the newest of CommitCount.
	Commits     []Change `json:"commits"`
	CommitCount int      `json:"commitCount"`
}

// Component is one image of a plan.
type Component struct {
	Name string `json:"name"`
	ChangeSet
	Action Action `json:"action" enum:"publish,reuse"`
	Commit string `json:"commit"`
	Image  string `json:"image"`
	Tag    string `json:"tag"`
	// Digest is "" while it is not known.
	Digest string `json:"digest"`

	Repo    string `json:"repo"`
	RepoURL string `json:"repoUrl,omitempty"`
	Lead    bool   `json:"lead,omitempty"`
	// Alias is set if a reused digest also gets the release's tag.
	Alias     bool         `json:"alias,omitempty"`
	Ref       string       `json:"ref"`
	Via       string       `json:"via"`
	ConfigKey string       `json:"configKey,omitempty"`
	Build     inputs.Build `json:"build"`
	Bases     []Base       `json:"bases,omitempty"`
	Baseline  *Baseline    `json:"baseline,omitempty"`
	Candidate *Candidate   `json:"candidate,omitempty"`
	// Existing is the digest that the version's image tag had before the release, or "".
	Existing string `json:"existing,omitempty"`
	// UnknownTags are version tags in the repository that no release knows.
	UnknownTags []string `json:"unknownTags,omitempty"`

	// SeenAt and Error come from the watch: when the repository last answered, and why it does not now.
	SeenAt *time.Time `json:"seenAt,omitempty"`
	Error  string     `json:"error,omitempty"`
}

// Base is an outside image that the build uses.
type Base struct {
	Image string `json:"image"`
	// Recorded is its digest at the baseline, and Current its digest now; either may be unknown.
	Recorded string `json:"recorded,omitempty"`
	Current  string `json:"current,omitempty"`
	Error    string `json:"error,omitempty"`
	// Predated is set when the image to promote was built before the base moved.
	Predated bool `json:"predated,omitempty"`
}

// Moved reports whether the base's tag now names another image.
func (b Base) Moved() bool { return b.Recorded != "" && b.Current != "" && b.Recorded != b.Current }

// Candidate is the image that CI built, for a release to promote.
type Candidate struct {
	Reference string `json:"reference"`
	Commit    string `json:"commit"`
	Digest    string `json:"digest"`
}

// Ref returns the candidate by its digest, as its tag may move.
func (c Candidate) Ref() imageref.Ref {
	ref := imageref.Split(c.Reference)
	ref.Digest = c.Digest
	return ref
}

// Shipped is a component's entry in a published release.
type Shipped struct {
	matrix.Component
	// Since is the release that first had the digest.
	Since string `json:"since,omitempty"`
	// Equivalent is a later commit whose build gave the same image. Plans compare from it.
	Equivalent string `json:"equivalent,omitempty"`
	// TagCommit is where the git tag is, if not at Commit: a component in the lead's repository shares the lead's tag.
	TagCommit string `json:"tagCommit,omitempty"`
	// Reviewed is the head that the release saw, and whose notices were accepted.
	Reviewed string            `json:"reviewed,omitempty"`
	Build    inputs.Build      `json:"build"`
	Bases    map[string]string `json:"bases,omitempty"`
}

// TaggedCommit returns the commit that the entry's git tag leads to.
func (s Shipped) TaggedCommit() string { return cmp.Or(s.TagCommit, s.Commit) }

// Baseline is what a component is compared with.
type Baseline struct {
	// Release is "" where the baseline is a version tag.
	Release string `json:"release,omitempty"`
	Shipped
}

// Component returns the component with a name, or nil.
func (p *Plan) Component(name string) *Component {
	for i := range p.Components {
		if p.Components[i].Name == name {
			return &p.Components[i]
		}
	}
	return nil
}

// Lead returns the component that carries the version, or nil.
func (p Plan) Lead() *Component {
	for i := range p.Components {
		if p.Components[i].Lead {
			return &p.Components[i]
		}
	}
	return nil
}
