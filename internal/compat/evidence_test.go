package compat

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestRequiredTests(t *testing.T) {
	both := Digests{"a": "1", "b": "1"}
	e2e := Requirement{Name: "e2e", Before: BeforeFinal}
	onlyA := Requirement{Name: "e2e", Before: BeforeFinal, Components: []string{"a", "removed"}}
	const run = ` / Run it on these images, and report it with "holdfast evidence add e2e".`
	missing := []string{
		"error required-test [a b]: The test e2e is required, and has no result for these images." + run,
	}
	for name, c := range map[string]struct {
		required Requirement
		digests  Digests
		results  Results
		want     []string
	}{
		"passed":           {e2e, both, Results{{Name: "e2e", Passed: true, Digests: both}}, nil},
		"for another step": {Requirement{Name: "e2e", Before: BeforeRollout}, both, nil, nil},
		"never run":        {e2e, both, Results{{Name: "other", Passed: true, Digests: both}}, missing},
		"on other images": {
			e2e, both, Results{{Name: "e2e", Passed: true, Digests: Digests{"a": "1", "b": "2"}}}, missing,
		},
		"on too few":            {e2e, both, Results{{Name: "e2e", Passed: true, Digests: Digests{"a": "1"}}}, missing},
		"on those that it asks": {onlyA, both, Results{{Name: "e2e", Passed: true, Digests: Digests{"a": "1"}}}, nil},
		"not built": {e2e, Digests{"a": "1", "b": ""}, nil, []string{
			"error required-test [a b]: The test e2e is required, and the image of b is not built yet. / " +
				"Release a candidate, and test that.",
		}},
		"failed, as did another": {e2e, both, Results{
			{ID: 2, Name: "load", Digests: Digests{"a": "1"}},
			{ID: 1, Name: "e2e", Digests: both, URL: "https://ci.example/1"},
		}, []string{
			"error required-test [a b]: The test e2e failed on these images. https://ci.example/1" + run,
			"warning failed-test [a]: The test load failed on these images. / A later run that passes takes its place.",
		}},
	} {
		testkit.Equal(t, name, describe(c.results.Check([]Requirement{c.required}, BeforeFinal, c.digests)), c.want)
	}
}
