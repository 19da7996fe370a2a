package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestPaths(t *testing.T) {
	releases := strings.Fields("1.0.0 1.1.0 1.5.0 2.0.0 2.0.1 2.1.0 3.0.0 4.0.0")
	stop := Upgrade{From: "<2", To: ">=3", Via: "2.0.x"}
	for name, c := range map[string]struct {
		rules          Upgrades
		from, to, want string
	}{
		"no rule":                                {nil, "1.0.0", "4.0.0", "1.0.0 4.0.0"},
		"the same release":                       {Upgrades{stop}, "1.0.0", "v1.0.0", "v1.0.0"},
		"the highest stop, and no way around it": {Upgrades{stop}, "1.0.0", "3.0.0", "1.0.0 2.0.1 3.0.0"},
		"back the same way":                      {Upgrades{stop}, "3.0.0", "1.1.0", "3.0.0 2.0.1 1.1.0"},
		"past the stop already":                  {Upgrades{stop}, "2.1.0", "4.0.0", "2.1.0 4.0.0"},
		"two stops":                              {Upgrades{stop, {From: "<3", To: ">=4", Via: "3.x"}}, "1.0.0", "4.0.0", "1.0.0 2.0.1 3.0.0 4.0.0"},
		"a stop that was not released":           {Upgrades{{From: "<2", To: ">=3", Via: "2.7.x"}}, "1.0.0", "3.0.0", ""},
		"barred, with a way round":               {Upgrades{{From: "<1.5", To: ">=2"}}, "1.0.0", "2.0.0", "1.0.0 1.5.0 2.0.0"},
		"barred altogether":                      {Upgrades{{From: "<2", To: ">=2"}}, "1.0.0", "2.0.0", ""},
		"no way back":                            {Upgrades{{From: ">=3", To: "<3"}}, "3.0.0", "2.1.0", ""},
		"but a way there":                        {Upgrades{{From: ">=3", To: "<3"}}, "2.1.0", "3.0.0", "2.1.0 3.0.0"},
	} {
		testkit.Equal(t, name, strings.Join(c.rules.Path(c.from, c.to, releases), " "), c.want)
		direct := c.want != "" && strings.Count(c.want, " ") <= 1
		testkit.Equal(t, name+": allowed directly", c.rules.Check(c.from, c.to, releases).OK(), direct)
	}
}

func TestValuesAtRisk(t *testing.T) {
	rule := ChangedValue{Component: "a", Since: "v2.0.0", Value: "old", Becomes: "new"}
	for move, want := range map[string]string{
		"v1.0.0 v2.0.0": "old", "v1.0.0 v2.0.0-rc1": "old", "latest v2.0.0": "old", "v2.0.0 v1.0.0": "new", "v1.0.0 v1.1.0": "", "v2.0.0 v3.0.0": "",
	} {
		from, to, _ := strings.Cut(move, " ")
		testkit.Equal(t, move, rule.AtRisk(Mix{"a": from}, Mix{"a": to}), want)
	}
	rule.Since = "v2.0.0-rc1"
	testkit.Equal(t, "a candidate as the boundary", rule.AtRisk(Mix{"a": "v1.0.0"}, Mix{"a": "v2.0.0-rc1"}), "old")
}

func TestDepths(t *testing.T) {
	testkit.Equal(t, "a diamond", fmt.Sprint(Depths(map[string][]string{"a": {"b", "d"}, "b": {"c"}, "d": nil})), "map[a:2 b:1 c:0 d:0] []")
	testkit.Equal(t, "a cycle", fmt.Sprint(Depths(map[string][]string{"a": {"b"}, "b": {"c"}, "c": {"b"}})), "map[] [b c b]")
}
