// Package version parses and orders release versions.
//
// The order is SemVer's, with one difference: digits inside a pre-release
// identifier compare as numbers, so rc2 < rc9 < rc10. Strict SemVer would put
// rc10 first, which no project that writes "rc10" means.
package version

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// maxTagLength is the OCI distribution specification's limit on a tag.
const maxTagLength = 128

var (
	pattern    = regexp.MustCompile(`^v?(0|[1-9]\d{0,17})\.(0|[1-9]\d{0,17})\.(0|[1-9]\d{0,17})(?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?$`)
	runs       = regexp.MustCompile(`\d+|\D+`)
	lastNumber = regexp.MustCompile(`\d{1,18}$`)
)

// Version is a release version that is valid both as a git tag and as an image tag.
type Version struct {
	text                string
	major, minor, patch uint64
	pre                 string
}

// Parse reads a version, with or without a leading v.
func Parse(text string) (Version, error) {
	match := pattern.FindStringSubmatch(text)
	switch {
	case strings.Contains(text, "+"):
		return Version{}, fault.Invalid.Errorf("version %q cannot be an image tag, which may not hold \"+\": leave the build metadata out", text)
	case len(text) > maxTagLength:
		return Version{}, fault.Invalid.Errorf("version %.20q… cannot be an image tag, which holds at most %d characters", text, maxTagLength)
	case match == nil:
		return Version{}, fault.Invalid.Errorf("%q is not a version: write it like v1.2.3 or v1.2.3-rc1", text)
	case strings.HasSuffix(text, ".lock"):
		return Version{}, fault.Invalid.Errorf("version %q cannot be a git tag, which may not end in \".lock\"", text)
	}
	v := Version{text: text, pre: match[4]}
	for i, part := range []*uint64{&v.major, &v.minor, &v.patch} {
		*part, _ = strconv.ParseUint(match[i+1], 10, 64) // The pattern bounds the digits.
	}
	return v, nil
}

// Among returns the versions among tags, lowest first. Other tags are ignored.
func Among(tags []string) []Version {
	var versions []Version
	for _, tag := range tags {
		if v, err := Parse(tag); err == nil {
			versions = append(versions, v)
		}
	}
	slices.SortFunc(versions, func(a, b Version) int { return cmp.Or(a.Compare(b), cmp.Compare(a.text, b.text)) })
	return versions
}

// String returns the version as it was written.
func (v Version) String() string { return v.text }

// Key is the same for v1.2.3 and 1.2.3, which are one version.
func (v Version) Key() string { return strings.TrimPrefix(v.text, "v") }

// IsZero reports whether v is no version at all.
func (v Version) IsZero() bool { return v.text == "" }

// IsFinal reports whether v has no pre-release part.
func (v Version) IsFinal() bool { return v.pre == "" }

// Compare returns -1, 0 or +1 as v is below, equal to or above other.
func (v Version) Compare(other Version) int {
	if c := cmp.Or(cmp.Compare(v.major, other.major), cmp.Compare(v.minor, other.minor), cmp.Compare(v.patch, other.patch)); c != 0 {
		return c
	}
	if v.IsFinal() || other.IsFinal() {
		return cmp.Compare(len(other.pre), len(v.pre))
	}
	return cmp.Or(
		slices.CompareFunc(strings.Split(v.pre, "."), strings.Split(other.pre, "."), compareIdentifiers),
		cmp.Compare(v.pre, other.pre))
}

func compareIdentifiers(a, b string) int {
	return slices.CompareFunc(runs.FindAllString(a, -1), runs.FindAllString(b, -1), func(a, b string) int {
		aNumeric, bNumeric := isDigit(a[0]), isDigit(b[0])
		switch {
		case aNumeric && bNumeric:
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		case aNumeric:
			return -1
		case bNumeric:
			return 1
		}
		return cmp.Compare(a, b)
	})
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// Next returns the version that follows v: the next candidate after a
// candidate, the next patch after a final.
func (v Version) Next() Version {
	next := v
	switch digits := lastNumber.FindString(v.pre); {
	case v.IsFinal():
		next.patch++
	case digits == "":
		next.pre += ".1"
	default:
		n, _ := strconv.ParseUint(digits, 10, 64) // The pattern bounds the digits.
		next.pre = strings.TrimSuffix(v.pre, digits) + strconv.FormatUint(n+1, 10)
	}
	return next.spelt()
}

// spelt rewrites the text after a change of parts, keeping any leading v.
func (v Version) spelt() Version {
	v.text = fmt.Sprintf("%s%d.%d.%d", strings.TrimSuffix(v.text, v.Key()), v.major, v.minor, v.patch)
	if !v.IsFinal() {
		v.text += "-" + v.pre
	}
	return v
}

// NextMinor is Next, but goes from a final to the next minor version.
func (v Version) NextMinor() Version {
	if !v.IsFinal() {
		return v.Next()
	}
	v.minor, v.patch = v.minor+1, 0
	return v.spelt()
}

// First is the version of a project's first release, unless it says otherwise.
var First = Version{text: "v0.1.0", minor: 1}

// Final returns the version that a candidate leads to.
func (v Version) Final() Version {
	v.pre = ""
	return v.spelt()
}
