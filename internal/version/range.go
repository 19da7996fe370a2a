package version

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/Masterminds/semver/v3"
)

// Range is a set of versions, such as ">=0.11.0 <0.12.0" or "0.11.x". A release
// candidate counts as the final version that it leads to. The zero Range holds all.
type Range struct {
	text        string
	constraints *semver.Constraints
}

// ParseRange reads a range.
func ParseRange(text string) (Range, error) {
	constraints, err := semver.NewConstraint(text)
	if err != nil {
		return Range{}, fmt.Errorf("%q is not a range of versions: write one such as \">=0.11.0 <0.12.0\"", text)
	}
	return Range{text: text, constraints: constraints}, nil
}

func (r Range) String() string { return r.text }

// Contains reports whether a version is in the range.
func (r Range) Contains(v Version) bool {
	return r.constraints == nil || r.constraints.Check(semver.New(v.major, v.minor, v.patch, "", ""))
}

var writtenVersion = regexp.MustCompile(`(\d{1,18})(?:\.(\d{1,18}))?(?:\.(\d{1,18}))?`)

// Start returns the first version written in the range that the range contains, or First.
func (r Range) Start() Version {
	for _, match := range writtenVersion.FindAllStringSubmatch(r.text, -1) {
		text := fmt.Sprintf("v%s.%s.%s", match[1], cmp.Or(match[2], "0"), cmp.Or(match[3], "0"))
		if v, err := Parse(text); err == nil && r.Contains(v) {
			return v
		}
	}
	return First
}
