package version

import (
	"fmt"
	"strings"
	"testing"
)

func TestRanges(t *testing.T) {
	versions := Among(strings.Fields("v0.10.9 v0.11.0-rc1 0.11.5 v0.12.0-rc1 v1.0.0"))
	for text, want := range map[string]struct{ contains, start string }{
		">=0.11.0 <0.12.0": {"[v0.11.0-rc1 0.11.5]", "v0.11.0"},
		"<0.12.0 >=0.11.2": {"[0.11.5]", "v0.11.2"},
		"0.11.x":           {"[v0.11.0-rc1 0.11.5]", "v0.11.0"},
		"1.x":              {"[v1.0.0]", "v1.0.0"},
		"<0.11":            {"[v0.10.9]", "v0.1.0"},
		"*":                {"[v0.10.9 v0.11.0-rc1 0.11.5 v0.12.0-rc1 v1.0.0]", "v0.1.0"},
	} {
		r, err := ParseRange(text)
		if err != nil {
			t.Fatal(err)
		}
		var contained []Version
		for _, v := range versions {
			if r.Contains(v) {
				contained = append(contained, v)
			}
		}
		if fmt.Sprint(contained) != want.contains || r.Start().String() != want.start || r.String() != text {
			t.Errorf("%s contains %v and starts at %s, want %v", r, contained, r.Start(), want)
		}
	}
}

func TestTheZeroRangeContainsAll(t *testing.T) {
	if !(Range{}).Contains(parse(t, "v9.0.0-rc1")) {
		t.Error("it lacks v9.0.0-rc1")
	}
}

func TestAMalformedRange(t *testing.T) {
	if _, err := ParseRange("newer"); err == nil || !strings.Contains(err.Error(), `"newer" is not a range`) {
		t.Errorf("got %v", err)
	}
}
