package scaffold

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/repourl"
)

type workflow struct {
	Env  map[string]string
	Jobs map[string]struct {
		Env      map[string]string
		Strategy struct {
			Matrix struct{ Include []map[string]string }
		}
		Steps []step
	}
}

type step struct {
	Uses, Run string
	Env       map[string]string
	With      struct{ File, Context, Target, Tags, Images, Platforms, Push string }
}

// commit stands for the commit's id, as "publish.from" writes it.
const commit = "{{.Commit}}"

// workflowBuilds returns the images that a workflow builds. An image that cannot be worked out is "".
func workflowBuilds(name string, content []byte, location repourl.Location) (builds []Component) {
	var w workflow
	// After an error the decoder keeps all that did fit, which is enough for a guess.
	_ = yaml.Unmarshal(content, &w)
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		job := w.Jobs[id]
		legs := job.Strategy.Matrix.Include
		if len(legs) == 0 {
			legs = []map[string]string{nil}
		}
		for _, leg := range legs {
			known := variables{"github.sha": commit, "env.GITHUB_SHA": commit}.with("matrix.", leg).with("env.", w.Env).with("env.", job.Env)
			if !location.IsLocal() {
				known["github.repository"], known["github.repository_owner"] = location.Path(), path.Dir(location.Path())
			}
			builds = append(builds, jobBuilds(job.Steps, known)...)
		}
	}
	onTag := plan.StartsOnTag(string(content), "v1.0.0")
	for i := range builds {
		c := &builds[i]
		if c.Basis, c.OnTag = "from "+name, onTag; c.Image == "" {
			c.Basis = name + " builds it under a name that is only known when it runs"
		}
		if onTag {
			c.From = ""
		}
	}
	return builds
}

func jobBuilds(steps []step, known variables) (builds []Component) {
	var labelled string
	for _, s := range steps {
		known := known.with("env.", s.Env)
		switch action, _, _ := strings.Cut(s.Uses, "@"); action {
		case "docker/metadata-action":
			labelled = known.expand(s.With.Images)
		case "docker/build-push-action":
			if s.With.Push != "false" {
				build := inputs.Build{Dockerfile: known.expand(s.With.File), Context: known.expand(s.With.Context), Target: known.expand(s.With.Target), Platforms: items(known.expand(s.With.Platforms))}
				builds = appendBuild(builds, build, items(known.expand(s.With.Tags)+","+labelled))
			}
		default:
			for _, match := range buildCommand.FindAllStringSubmatch(strings.ReplaceAll(known.expand(s.Run), "\\\n", " "), -1) {
				build, tags := commandBuild(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(match[1])))
				builds = appendBuild(builds, build, tags)
			}
		}
	}
	return builds
}

var (
	buildCommand = regexp.MustCompile(`(?m)^[^#\n]*?\b(?:docker|podman|buildah) +(?:buildx +|image +)?(?:build|bud) +([^\n;&|]*)`)
	platform     = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9_]+(/[a-z0-9.]+)?$`)
)

// commandBuild reads the arguments of "docker build". The context is the last that follows no flag with a value.
func commandBuild(args []string) (build inputs.Build, tags []string) {
	switches := []string{"--push", "--load", "--pull", "--no-cache", "--rm", "--quiet", "-q"}
	for ; len(args) > 0; args = args[1:] {
		flag, value, joined := strings.Cut(args[0], "=")
		if !strings.HasPrefix(flag, "-") {
			build.Context = args[0]
		} else if !joined && len(args) > 1 && !slices.Contains(switches, flag) {
			args = args[1:]
			value = args[0]
		}
		switch flag {
		case "-f", "--file":
			build.Dockerfile = value
		case "-t", "--tag":
			tags = append(tags, value)
		case "--target":
			build.Target = value
		case "--platform":
			build.Platforms = items(value)
		}
	}
	return build, tags
}

func appendBuild(builds []Component, build inputs.Build, tags []string) []Component {
	build, err := inputs.NewBuild(build)
	if err != nil || strings.Contains(build.Context+build.Target, unknown) {
		return builds
	}
	build.Platforms = slices.DeleteFunc(build.Platforms, func(name string) bool { return !platform.MatchString(name) })
	c := Component{Build: build}
	for _, reference := range tags {
		ref := imageref.Split(reference)
		ref.Name = strings.ToLower(ref.Name)
		// A name without a slash never leaves the runner.
		if imageref.CheckName(ref.Name) != nil || ref.Digest != "" || !strings.Contains(ref.Name, "/") || strings.Contains(ref.Name, unknown) {
			continue
		}
		c.Image = cmp.Or(c.Image, ref.Name)
		_, err := imageref.Parse(strings.ReplaceAll(ref.String(), commit, "0"))
		if err == nil && strings.Contains(ref.Tag, commit) {
			c.From = ref.String()
		}
	}
	return append(builds, c)
}

func items(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}
