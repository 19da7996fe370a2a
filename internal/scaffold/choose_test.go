package scaffold

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/repourl"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestChoose(t *testing.T) {
	location, err := repourl.Parse("https://github.com/Org/Shop", "")
	testkit.NoError(t, err)
	build := func(target, image string, onTag bool) Component {
		return Component{Build: inputs.Build{Dockerfile: "Dockerfile", Target: target}, Image: image, OnTag: onTag}
	}
	for _, c := range []struct {
		name   string
		builds []Component
		want   string
	}{
		{"no workflow", nil, "shop=ghcr.io/org/shop"},
		{"the first of equals", []Component{build("", "o/a", true), build("", "o/b", true)}, "shop=o/a"},
		{"a tag's build", []Component{build("", "o/a", false), build("", "o/b", true)}, "shop=o/b"},
		{"a known image", []Component{build("", "", true), build("", "o/b", false)}, "shop=o/b"},
		{"not an unknown one", []Component{build("", "o/a", false), build("", "", true)}, "shop=o/a"},
		{"one image twice", []Component{build("x", "o/a", false), build("y", "o/a", false)}, "shop=o/a"},
		{"a target for tests", []Component{build("test", "o/a", false), build("", "o/b", false)}, "shop=o/b"},
		{
			"two targets", []Component{build("x", "o/a", false), build("y", "", false)},
			"a=o/a shop-y=ghcr.io/org/shop-y",
		},
	} {
		var got []string
		for _, component := range choose(location, []string{"Dockerfile"}, c.builds) {
			got = append(got, component.Name+"="+component.Image)
		}
		testkit.Equal(t, c.name, strings.Join(got, " "), c.want)
	}
}

func TestSlug(t *testing.T) {
	long := strings.Repeat("a", 55)
	for text, want := range map[string]string{
		"_My Shop!": "my-shop",
		"店":         "product",
		long + "bc": long + "b",
		long + " c": long,
	} {
		testkit.Equal(t, text, slug(text), want)
	}
}

func TestCommandBuild(t *testing.T) {
	for _, c := range []struct {
		args  string
		build inputs.Build
		tags  []string
	}{
		{"--push api -t a --tag=b", inputs.Build{Context: "api"}, []string{"a", "b"}},
		{"api --build-arg A=b --target", inputs.Build{Context: "api"}, nil},
		{"--file=x --target y .", inputs.Build{Dockerfile: "x", Target: "y", Context: "."}, nil},
		{"--platform a/b,c/d", inputs.Build{Platforms: []string{"a/b", "c/d"}}, nil},
	} {
		build, tags := commandBuild(strings.Fields(c.args))
		testkit.Equal(t, c.args, build, c.build)
		testkit.Equal(t, c.args, tags, c.tags)
	}
}
