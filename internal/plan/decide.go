package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs"
)

// Decide settles a component's verdict and action. It comes with the verdict of
// comparing its head with its baseline; only things outside git are weighed here.
func Decide(c Component, request Request, basePolicy string) Component {
	var moved []string
	for _, base := range c.Bases {
		if base.Moved() {
			moved = append(moved, base.Image)
			c.Notify(inputs.Notice{Code: "base-image-moved", Message: fmt.Sprintf("The base image %s has moved from %.19s to %.19s.", base.Image, base.Recorded, base.Current)})
		} else if base.Error != "" {
			c.Notify(inputs.Notice{Code: "base-image-unknown", Message: "A base image could not be checked: " + base.Error + "."})
		}
	}
	switch {
	case slices.Contains(request.Force, c.Name):
		c.Override(inputs.Changed, Forced, "Forced: "+cmp.Or(request.Reason, "no reason was given."))
	case c.Outcome == inputs.Changed:
	case !sameRepository(c.Baseline.Image, c.Image):
		c.Override(inputs.Changed, ImageMoved, fmt.Sprintf("The image has moved from %s.", c.Baseline.Image))
	case len(moved) > 0 && basePolicy == BaseRebuild:
		c.Override(inputs.Changed, BaseMoved, fmt.Sprintf("The base image %s has moved, so the image must be built again.", strings.Join(moved, " and ")))
	}
	if len(c.UnknownTags) > 0 {
		c.Notify(inputs.Notice{Code: "unknown-tags", Message: fmt.Sprintf("No release knows the version tags %s.", strings.Join(c.UnknownTags, ", "))})
	}
	switch c.Action, c.Tag = Publish, request.Version; {
	case c.Outcome == inputs.Changed:
	case c.Lead:
		c.Override(inputs.Unchanged, CarriesVersion, "It is tagged as the lead, which carries the version. "+c.Summary)
	default:
		c.Action, c.Tag, c.Digest = Reuse, c.Baseline.Tag, c.Baseline.Digest
	}
	return c
}

// sameRepository sees through the ways to spell a name on Docker Hub.
func sameRepository(a, b string) bool {
	short := func(image string) string {
		return strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(image, "index."), "docker.io/"), "library/")
	}
	return short(a) == short(b)
}

// Unreadable returns a component whose repository did not answer. In doubt, it is changed.
func Unreadable(c Component, cause string) Component {
	if c.Files == nil {
		c.ChangeSet = ChangeSet{Verdict: inputs.NewVerdict("", "", ""), Commits: []Change{}}
	}
	c.Override(inputs.Changed, Unknown, "The repository could not be read, so it may have changed.")
	c.Action, c.Tag, c.Digest, c.Error = Publish, "", "", cause
	return c
}

// BuiltFromTag reports whether the git tag must come before the image.
func (c Component) BuiltFromTag() bool { return c.Via == ViaTag || c.Via == ViaDispatch }

// MayKeepDigest reports whether a new image that equals the baseline's gives way to it.
func (c Component) MayKeepDigest() bool {
	return c.Reason != Forced && !c.Lead && c.Baseline != nil && c.Baseline.Digest != "" && sameRepository(c.Baseline.Image, c.Image)
}

// Entry returns what a release ships for the component, given the digest that
// was published, or "" to keep the baseline's.
func (c Component) Entry(digest string) Shipped {
	var entry Shipped
	if c.Baseline != nil {
		entry = c.Baseline.Shipped
		if !sameRepository(entry.Image, c.Image) {
			entry.FormerImages = append(slices.Clone(entry.FormerImages), entry.Image)
		}
	}
	switch {
	case digest != "":
		if digest != entry.Digest || !sameRepository(entry.Image, c.Image) {
			entry.PinTag, entry.Aliases, entry.Since = "", nil, c.Tag
			if digest == c.Existing {
				entry.PinTag = c.Tag // Holdfast did not publish it, so pods may run it by this tag.
			}
		} else if entry.Tag != entry.PinTag {
			entry.Aliases = append(slices.Clone(entry.Aliases), entry.Tag)
		}
		entry.Tag, entry.Digest, entry.Commit, entry.TagCommit, entry.Equivalent, entry.Build = c.Tag, digest, c.Commit, "", "", c.Build
	case c.Action == Publish:
		entry.Equivalent, entry.Build = c.Commit, c.Build
	}
	entry.Name, entry.Image, entry.ConfigKey, entry.Lead, entry.Reviewed = c.Name, c.Image, c.ConfigKey, c.Lead, c.Commit
	if len(c.Bases) > 0 || c.Action == Publish {
		entry.Bases = map[string]string{}
	}
	for _, base := range c.Bases {
		// An image that is reused, or was built earlier, still sits on the base that it was built on.
		if digest := cmp.Or(base.Current, base.Recorded); (c.Action == Reuse || base.Predated) && base.Recorded != "" {
			entry.Bases[base.Image] = base.Recorded
		} else if digest != "" {
			entry.Bases[base.Image] = digest
		}
	}
	return entry
}
