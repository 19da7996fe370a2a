package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs"
)

var (
	// buildCommand matches a build that is not commented out, and captures its arguments.
	buildCommand = regexp.MustCompile(
		`(?m)^[^#\n]*?\b(?:docker|podman|buildah) +(?:buildx +|image +)?(?:build|bud) +([^\n;&|]*)`)
	withoutQuotes = strings.NewReplacer(`"`, "", "'", "")

	flagsWithoutValue = []string{"--push", "--load", "--pull", "--no-cache", "--rm", "--quiet", "-q"}
)

// buildCommands returns the arguments of each "docker build", or the like, in a shell script.
func buildCommands(script string) (commands [][]string) {
	script = strings.ReplaceAll(script, "\\\n", " ")
	for _, match := range buildCommand.FindAllStringSubmatch(script, -1) {
		commands = append(commands, strings.Fields(withoutQuotes.Replace(match[1])))
	}
	return commands
}

// commandBuild reads the arguments of "docker build". The context is the last one that is no flag or flag's value.
func commandBuild(args []string) (build inputs.Build, tags []string) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if !strings.HasPrefix(arg, "-") {
			build.Context = arg
			continue
		}
		flag, value, hasValue := strings.Cut(arg, "=")
		if !hasValue && len(args) > 0 && !slices.Contains(flagsWithoutValue, flag) {
			value = args[0]
			args = args[1:]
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
