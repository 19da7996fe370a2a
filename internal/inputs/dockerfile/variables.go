package dockerfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"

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

// stampName leaves out GIT_TAG, GIT_REF and GIT_BRANCH, which as often choose something to download.
var stampName = regexp.MustCompile(`^((GIT|VCS|SOURCE|BUILD)?(COMMIT(SHA|ID|HASH)?|REVISION)|(GIT|VCS)(SHA|HASH)|VCSREF|BUILD(DATE|TIME|TIMESTAMP|ID|NUMBER)|IMAGEVERSION|SOURCEDATEEPOCH)$`)

// IsStamp reports whether a build argument only says which commit, release or run an image came from.
func IsStamp(name string) bool {
	return stampName.MatchString(strings.ToUpper(strings.ReplaceAll(name, "_", "")))
}

func (w *walk) declare(s *state, arg instructions.KeyValuePairOptional) {
	value, ok := w.argValue(arg, s.vars)
	if !ok {
		value, ok = w.globals.values[arg.Key]
	}
	if _, given := w.build.Args[arg.Key]; !IsStamp(arg.Key) || !given && value != "" {
		w.Recipe += fmt.Sprintf("  %s=%q\n", arg.Key, value)
	}
	switch current, set := s.vars.values[arg.Key]; {
	case !ok && set:
	case s.fromEnv[arg.Key] && current != value:
		// Builders disagree on whether an ARG overrides an earlier ENV.
		s.vars.values[arg.Key] = stage.Text(arg.Key)
	case !ok && IsStamp(arg.Key):
		s.vars.values[arg.Key] = stage.Word(arg.Key)
	default:
		s.vars.values[arg.Key] = value
	}
}

// argValue returns an argument's given value, or else its default.
func (w *walk) argValue(arg instructions.KeyValuePairOptional, scope variables) (string, bool) {
	if value, given := w.build.Args[arg.Key]; given {
		return value, true
	}
	if arg.Value == nil {
		return "", false
	}
	return w.expand(*arg.Value, scope), true
}

// expand gives unknown text for a word that BuildKit would refuse.
func (w *walk) expand(word string, scope variables) string {
	expanded, _, err := w.file.lex.ProcessWord(word, environment{scope, &w.budget})
	if err != nil {
		return stage.Text(word)
	}
	return expanded
}
