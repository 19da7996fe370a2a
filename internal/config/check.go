package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
)

var (
	namePattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	keyPattern      = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	platformPattern = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9_]+(/[a-z0-9.]+)?$`)
	variablePattern = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)
)

// claims finds values that must not repeat.
type claims map[string]string

func (c *checker) unique(taken claims, at, what, value, key string) {
	if first, repeated := taken[what+" "+key]; repeated {
		c.problemf(at, "the %s %s is already used on line %d: give each its own", what, value, c.lines[first])
	} else {
		taken[what+" "+key] = at
	}
}

func (c *checker) name(taken claims, at, what, name string) {
	switch at = join(at, "name"); {
	case name == "":
		c.problemf(at, "this %s has no name: add \"name:\"", what)
	case !namePattern.MatchString(name):
		c.problemf(at, "%q cannot name a %s: use up to 63 letters, digits, dots, dashes and underscores", name, what)
	default:
		// Names also become variables, where case and punctuation are lost.
		c.unique(taken, at, what+" name", name, notAlphanumeric.ReplaceAllString(strings.ToLower(name), "_"))
	}
}

// oneOf checks a choice; the first is the default.
func (c *checker) oneOf(at string, value *string, choices ...string) {
	if *value = cmp.Or(*value, choices[0]); !slices.Contains(choices, *value) {
		c.problemf(at, "%q is not a choice here: did you mean %q? The choices are %s", *value, nearest(*value, choices), strings.Join(choices, ", "))
	}
}

func (c *checker) config(config *Config) {
	if len(config.Projects) == 0 {
		c.problemf("projects", "there are no projects: list at least one under \"projects:\"")
	}
	c.gitHub(config.GitHub)
	c.actions(config.Actions)
	c.signIn(config)
	c.notifications(config.Notifications)
	taken := claims{}
	for i, project := range config.Projects {
		c.name(taken, join("projects", i), "project", project.Name)
		c.project(join("projects", i), project)
	}
}

func (c *checker) project(at string, p *Project) {
	if len(p.Components) == 0 {
		c.problemf(join(at, "components"), "the project has no components: list at least one, with a name, a repo and an image")
	}
	c.oneOf(join(at, "baseImage"), &p.BaseImage, plan.BasePolicies...)
	taken := claims{}
	for i, component := range p.Components {
		component.Strict, component.BaseImage = cmp.Or(component.Strict, &p.Strict), cmp.Or(component.BaseImage, p.BaseImage)
		c.component(taken, join(join(at, "components"), i), component)
	}
	c.operation(at, p)
	c.releaseLines(join(at, "lines"), p)
	c.writeBack(join(at, "writeBack"), p)
	if p.AliasUnchanged == "false" {
		p.AliasUnchanged = ""
	}
	c.oneOf(join(at, "aliasUnchanged"), &p.AliasUnchanged, "off", AliasFinal)
	if p.Approvals < 0 {
		c.problemf(join(at, "approvals"), "approvals is negative: write how many managers besides the proposer must approve")
	}
}

func (c *checker) component(taken claims, at string, component *Component) {
	c.name(taken, at, "component", component.Name)
	if component.Repo == "" {
		c.problemf(join(at, "repo"), "this component has no repo: add \"repo:\" with a URL or a path")
	} else {
		component.Repository = c.repository(at, component.Repo, &component.Auth)
	}
	if component.Image == "" {
		c.problemf(join(at, "image"), "this component has no image: add \"image:\", such as ghcr.io/org/app")
	} else {
		c.check(join(at, "image"), imageref.CheckName(component.Image))
		c.unique(taken, join(at, "image"), "image", component.Image, imageref.Repository(component.Image))
	}
	if key := component.ConfigKey; key != "" {
		if !keyPattern.MatchString(key) {
			c.problemf(join(at, "configKey"), "%q is not a key: write names joined by dots, such as restProxy.image", key)
		}
		c.unique(taken, join(at, "configKey"), "configKey", key, strings.ToLower(key))
	}
	var err error
	for i, platform := range component.Build.Platforms {
		if !platformPattern.MatchString(platform) {
			c.problemf(join(join(at, "build.platforms"), i), "%q is not a platform: write one such as linux/arm64", platform)
		}
	}
	component.Build, err = inputs.NewBuild(component.Build)
	c.check(join(at, "build"), err)
	for key, globs := range map[string][]string{"include": component.Include, "exclude": component.Exclude, "stamps": component.Stamps} {
		for i, glob := range globs {
			c.check(join(join(at, key), i), inputs.CheckGlob(glob))
		}
	}
	if first, repeated := taken["lead"]; component.Lead && repeated {
		c.problemf(join(at, "lead"), "a project has one lead, and line %d names it: remove one of the two", c.lines[first])
	} else if component.Lead {
		taken["lead"] = join(at, "lead")
	}
	c.oneOf(join(at, "baseImage"), &component.BaseImage, plan.BasePolicies...)
	c.publish(join(at, "publish"), component)
}

// secret checks a pair of keys such as tokenEnv and tokenFile. It never repeats the value, which may be the secret itself.
func (c *checker) secret(at, key, variable string, file *string) {
	c.path(file)
	if variable != "" && !variablePattern.MatchString(variable) {
		c.problemf(join(at, key+"Env"), "%sEnv takes the name of an environment variable, in capitals, and not the secret itself", key)
	}
	if variable != "" && *file != "" {
		c.problemf(join(at, key+"File"), "%[1]sEnv and %[1]sFile are both set: keep one", key)
	}
}
