package version

import (
	"fmt"
	"strconv"
	"strings"
)

// Next returns the version that follows v: the next candidate after a
// candidate, the next patch after a final.
func (v Version) Next() Version {
	digits := lastNumber.FindString(v.pre)
	switch {
	case v.IsFinal():
		v.patch++
	case digits == "":
		v.pre += ".1"
	default:
		v.pre = strings.TrimSuffix(v.pre, digits) + strconv.FormatUint(parseNumber(digits)+1, 10)
	}
	return v.reformatted()
}

// NextMinor is Next, but goes from a final to the next minor version.
func (v Version) NextMinor() Version {
	if !v.IsFinal() {
		return v.Next()
	}
	v.minor++
	v.patch = 0
	return v.reformatted()
}

// Succeeds reports whether v comes after another version, and skips no patch, minor or major number.
func (v Version) Succeeds(other Version) bool {
	switch {
	case v.Compare(other) <= 0:
		return false
	case v.major != other.major:
		return v.major == other.major+1 && v.minor == 0 && v.patch == 0
	case v.minor != other.minor:
		return v.minor == other.minor+1 && v.patch == 0
	}
	return v.patch <= other.patch+1
}

// Final returns the version that a candidate leads to.
func (v Version) Final() Version {
	v.pre = ""
	return v.reformatted()
}

// reformatted rewrites the text after a change of parts, keeping any leading v.
func (v Version) reformatted() Version {
	prefix := strings.TrimSuffix(v.text, v.Key())
	v.text = fmt.Sprintf("%s%d.%d.%d", prefix, v.major, v.minor, v.patch)
	if !v.IsFinal() {
		v.text += "-" + v.pre
	}
	return v
}
