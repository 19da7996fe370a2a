package dockerfile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

// maxPath is Linux's limit on the length of a path.
const maxPath = 4096

// walk evaluates, for one platform, the stages that the target uses.
type walk struct {
	*analysis
	file    *file
	globals variables
	// states holds each evaluated stage; nil while it is being evaluated.
	states map[int]*state
}

// state is a stage after some of its steps.
type state struct {
	name     string
	fs       *stage.FS
	vars     variables
	fromEnv  map[string]bool
	dir      string
	shell    []string
	triggers []string
	// goEnv is what "go env -w" has stored.
	goEnv map[string]string
	// linked are the targets of links that steps made, through which later files can be reached.
	linked []string
	// opaque is set once a step that is not understood has run.
	opaque bool
	// unnamedBase is set when the first FROM of the chain is empty.
	unnamedBase bool
}

func newWalk(a *analysis, f *file, platform string) *walk {
	w := &walk{analysis: a, file: f, globals: variables{values: platformArgs(platform)}, states: map[int]*state{}}
	w.globals.values["TARGETSTAGE"] = cmp.Or(a.build.Target, "default")
	for _, arg := range f.globals {
		if value, ok := w.argValue(arg, w.globals); ok {
			w.globals.values[arg.Key] = value
		}
	}
	return w
}

func (w *walk) run() {
	target := len(w.file.stages) - 1
	if found := w.stagesNamed(w.build.Target); len(found) > 0 {
		target = found[0]
	} else if w.build.Target != "" {
		w.TargetMissing = true
	}
	final := w.stage(target)
	if final.unnamedBase {
		w.widen("the image's FROM is empty", "give the base image's name in build.args")
	}
	for _, p := range final.fs.Placements() {
		w.Counted.Rule("copied into the image", p.Holds)
	}
	for _, index := range slices.Backward(slices.Sorted(maps.Keys(w.states))) {
		for _, p := range w.states[index].fs.Placements() {
			w.Idle.Rule(fmt.Sprintf("only in builder stage `%s`, which never reads it", w.states[index].name), p.Holds)
		}
	}
}

// stagesNamed returns the stages that a name may mean; several if part of it is unknown.
func (w *walk) stagesNamed(name string) []int {
	pattern, _ := stage.Pattern(strings.ToLower(name))
	var found []int
	for index, definition := range slices.Backward(w.file.stages) {
		if matched, _ := path.Match(pattern, definition.Name); matched && definition.Name != "" {
			found = append(found, index)
		}
	}
	return found
}

func (w *walk) stage(index int) *state {
	if s, started := w.states[index]; started {
		if s == nil {
			w.widen("the Dockerfile's stages form a loop", "mend the Dockerfile")
			return w.outside("scratch")
		}
		return s
	}
	w.states[index] = nil
	definition := w.file.stages[index]
	base := w.expand(definition.BaseName, w.globals)
	s := w.start(base, index)
	s.name = cmp.Or(definition.Name, strconv.Itoa(index))
	w.Recipe += fmt.Sprintf("from %q %q %q\n", base, w.expand(definition.Platform, w.globals), definition.Reset)
	triggers := s.triggers
	s.triggers = nil
	for _, expression := range triggers {
		if trigger, err := parseTrigger(expression); err != nil {
			w.widen("an ONBUILD instruction cannot be parsed", "mend the Dockerfile")
		} else {
			w.step(s, trigger)
		}
	}
	for _, step := range definition.steps {
		w.step(s, step)
	}
	w.states[index] = s
	return s
}

// start returns the state in which a stage begins.
func (w *walk) start(base string, index int) *state {
	parents := slices.DeleteFunc(w.stagesNamed(base), func(parent int) bool { return parent >= index })
	if len(parents) == 0 {
		return w.outside(base)
	}
	s := *w.stage(parents[0])
	s.fs, s.vars.values, s.fromEnv = s.fs.Clone(), maps.Clone(s.vars.values), maps.Clone(s.fromEnv)
	s.goEnv, s.linked, s.triggers = maps.Clone(s.goEnv), slices.Clone(s.linked), slices.Clone(s.triggers)
	if len(parents) > 1 {
		for _, parent := range parents {
			w.merge(&s, w.stage(parent))
		}
	}
	return &s
}

// merge folds in one of several stages between which the platform chooses.
func (w *walk) merge(s, other *state) {
	for _, p := range other.fs.Placements() {
		w.Counted.Rule(fmt.Sprintf("in stage `%s`, which the platform may select", other.name), p.Holds)
		s.fs.Write(p.At)
	}
	for name, value := range other.vars.values {
		if s.vars.values[name] != value {
			s.vars.values[name] = stage.Text(name)
		}
	}
	if s.dir != other.dir {
		s.dir = "/" + stage.Text("WORKDIR")
	}
	maps.Copy(s.goEnv, other.goEnv)
	s.triggers, s.linked = union(s.triggers, other.triggers), union(s.linked, other.linked)
	s.opaque, s.unnamedBase = s.opaque || other.opaque, s.unnamedBase || other.unnamedBase
}

func union(a, b []string) []string {
	return append(a, slices.DeleteFunc(slices.Clone(b), func(item string) bool { return slices.Contains(a, item) })...)
}

// officialGo matches Docker's own Go image, whose GOPATH and working folder many Dockerfiles rely on.
var officialGo = regexp.MustCompile(`^(docker\.io/)?(library/)?golang([:@]|$)`)

// outside returns the state of an image that the Dockerfile does not build.
func (w *walk) outside(image string) *state {
	s := &state{
		name: image, fs: &stage.FS{Tree: w.repository.Tree, Claims: &w.Counted}, dir: "/", shell: []string{"sh", "-c"},
		vars: variables{values: map[string]string{}, open: image != "scratch"}, fromEnv: map[string]bool{}, goEnv: map[string]string{},
	}
	if officialGo.MatchString(image) {
		s.dir, s.vars.values["GOPATH"], s.fromEnv["GOPATH"] = "/go", "/go", true
	} else if s.vars.open {
		s.dir += stage.Text("WORKDIR")
	}
	switch {
	case image == "scratch":
	case image == "" || strings.ContainsAny(image[:1], ":/@") || strings.HasSuffix(image, ":"):
		s.unnamedBase = true
		w.builtFromRepository("a builder stage's FROM is empty")
	case strings.Contains(strings.ToLower(image), "onbuild"):
		w.widen("the base image "+image+" copies files by ONBUILD", "list what does not reach the image under exclude")
		fallthrough
	case !stage.IsSymbolic(image):
		w.Bases = append(w.Bases, image)
	}
	return s
}

func (w *walk) step(s *state, step step) {
	w.Recipe += step.text + "\n"
	switch command := step.command.(type) {
	case *instructions.ArgCommand:
		for _, arg := range command.Args {
			w.declare(s, arg)
		}
	case *instructions.EnvCommand:
		before := variables{values: maps.Clone(s.vars.values), open: s.vars.open}
		for _, pair := range command.Env {
			name := w.expand(pair.Key, before)
			s.vars.values[name], s.fromEnv[name] = w.expand(pair.Value, before), true
		}
	case *instructions.WorkdirCommand:
		s.dir = s.fs.Stat(stage.Abs(s.dir, w.expand(command.Path, s.vars))).Path
		if len(s.dir) > maxPath {
			s.dir = "/" + stage.Text("WORKDIR")
		}
	case *instructions.ShellCommand:
		s.shell = command.Shell
	case *instructions.OnbuildCommand:
		s.triggers = append(s.triggers, command.Expression)
	case *instructions.CopyCommand:
		w.copy(s, transfer{SourcesAndDest: command.SourcesAndDest, from: command.From, excludes: command.ExcludePatterns, parents: command.Parents})
	case *instructions.AddCommand:
		w.copy(s, transfer{SourcesAndDest: command.SourcesAndDest, excludes: command.ExcludePatterns, add: true})
	case *instructions.RunCommand:
		w.runStep(s, command)
	}
}
