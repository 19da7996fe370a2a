package dockerfile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

// variables are the ARG and ENV values in scope.
type variables struct {
	values map[string]string
	// open is set under an outside image, which may define any other name.
	open bool
}

// environment offers variables to BuildKit's expansion.
type environment struct {
	variables
	budget *stage.Budget
}

func (v environment) Get(name string) (string, bool) {
	value, set := v.values[name]
	if !set && v.open {
		return stage.Text(name), true
	}
	return v.budget.Spend(name, value), set
}

func (v environment) Keys() []string { return slices.Collect(maps.Keys(v.values)) }

// platformArgs returns the arguments that BuildKit defines. For the platform "" they are unknown.
func platformArgs(platform string) map[string]string {
	args := map[string]string{}
	for _, side := range []string{"BUILD", "TARGET"} {
		for _, part := range []string{"OS", "ARCH", "VARIANT", "OSVERSION"} {
			args[side+part] = stage.Word(side + part)
		}
		args[side+"PLATFORM"] = stage.Text(side + "PLATFORM")
	}
	if platform != "" {
		parts := append(strings.Split(platform, "/"), "", "")
		args["TARGETPLATFORM"], args["TARGETOS"], args["TARGETARCH"], args["TARGETVARIANT"] = platform, parts[0], parts[1], parts[2]
	}
	return args
}

var stampName = regexp.MustCompile(`^((GIT|VCS|SOURCE|BUILD)?(COMMIT(SHA|ID|HASH)?|REVISION)|(GIT|VCS)(SHA|HASH|REF|TAG|BRANCH)|BUILD(DATE|TIME|TIMESTAMP|ID|NUMBER)|IMAGEVERSION|SOURCEDATEEPOCH)$`)

// IsStamp reports whether a build argument only says which commit, release or run an image came from.
func IsStamp(name string) bool {
	return stampName.MatchString(strings.ToUpper(strings.ReplaceAll(name, "_", "")))
}
