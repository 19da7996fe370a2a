package dockerfile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/holdfast-release/holdfast/internal/inputs/golang"
	"github.com/holdfast-release/holdfast/internal/inputs/script"
	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// runner observes one RUN step.
type runner struct {
	*walk
	state *state
	text  string
	// depth counts nested shells.
	depth int
	blind bool
	// bare is set while the stage holds nothing of the repository. Only what outlasts the step matters then.
	bare bool
}

var (
	loneHeredoc = regexp.MustCompile(`^\s*<<-?["']?\w+["']?\s*$`)
	shellLine   = regexp.MustCompile(`^#!\s*\S*/(env\s+)?(ba|a|da)?sh(\s|$)`)
)

func (w *walk) runStep(s *state, run *instructions.RunCommand) {
	line := strings.Join(run.CmdLine, " ")
	r := &runner{walk: w, state: s, text: line}
	for _, heredoc := range run.Files {
		r.text += "\n" + heredoc.Data + heredoc.Name
	}
	defer s.fs.Mount(r.mounts(run))()
	start := stage.Command{FS: s.fs, Dir: s.dir, Env: maps.Clone(s.vars.values), Logged: true}
	if s.fs.Size() == 0 {
		// What it writes holds nothing of the repository, and a later COPY may replace it.
		r.bare, s.opaque, start.FS = true, true, s.fs.Clone()
	}
	switch {
	case !run.PrependShell:
		start.Args = run.CmdLine
	case len(run.Files) != 1 || !loneHeredoc.MatchString(line):
		start.Args = append(slices.Clone(s.shell), r.text)
	case !strings.HasPrefix(run.Files[0].Data, "#!") || shellLine.MatchString(run.Files[0].Data):
		start.Args = append(slices.Clone(s.shell), run.Files[0].Data)
	default:
		r.Opaque("a script for another interpreter")
	}
	r.Run(start)
}

// mounts returns what a step's bind mounts, and the seeds of its caches, bring in.
func (r *runner) mounts(run *instructions.RunCommand) []stage.Placement {
	if err := run.Expand(func(word string) (string, error) { return r.expand(word, r.state.vars), nil }); err != nil {
		r.widen("a RUN --mount cannot be parsed", "mend the Dockerfile")
		return nil
	}
	var mounted []stage.Placement
	for _, mount := range instructions.GetMounts(run) {
		if mount.Type != instructions.MountTypeBind && (mount.Type != instructions.MountTypeCache || mount.From == "") {
			continue
		}
		origin, source, target := r.origin(mount.From), path.Join("/", mount.Source), stage.Abs(r.state.dir, mount.Target)
		for _, match := range r.take(origin, source, r.state) {
			for _, part := range match.Parts {
				part.At = path.Join(target, part.At)
				mounted = append(mounted, part)
				r.Idle.Rule(fmt.Sprintf("only mounted in stage `%s`, which never reads it", r.state.name), part.Holds)
				if mount.Type == instructions.MountTypeCache {
					r.Counted.Rule("it seeds a cache, which later steps can read", part.Holds)
				}
			}
		}
		if origin != nil && origin.mayGenerate(source) {
			r.state.fs.Write(target)
		}
	}
	return mounted
}

// Opaque makes the step read all that the stage holds.
func (r *runner) Opaque(what string) {
	r.state.opaque = true
	if r.blind {
		return
	}
	r.blind = true
	step := stage.OpaqueStep{Stage: r.state.name, Construct: stage.Show(what)}
	claim := stage.Claim{
		Why: fmt.Sprintf("in stage `%s`, where %s may read it", step.Stage, step.Construct),
		Widening: &stage.Widening{
			Suggestion: "list what that step never reads under exclude, or COPY less before it",
			Step:       step,
		},
	}
	for _, p := range r.state.fs.Placements() {
		r.claimAllButHousekeeping(p, claim, r.text)
		if r.repository.Tree.Lookup(p.Source).Mode == tree.Dir {
			r.OpaqueOverFolder[step] = true
		}
	}
}

// Open claims a file that the shell reads.
func (r *runner) Open(name string) { r.read(name, "the shell") }

func (r *runner) read(name, reader string) {
	r.state.fs.ReadNamed(name, fmt.Sprintf("read by %s in stage `%s`", reader, r.state.name))
}

// Run claims what a program reads.
func (r *runner) Run(command stage.Command) {
	if len(command.Args) == 0 {
		return
	}
	program := path.Base(command.Args[0])
	if program == "mvnw" {
		r.read(command.Path(command.Args[0]), "the Maven build")
	} else if r.isOwnProgram(command) {
		r.Opaque("`" + command.Args[0] + "`")
		return
	}
	switch program {
	case "sh", "bash", "ash", "dash":
		r.shell(command)
	case "env", "exec", "time", "nice", "command", "nohup":
		r.unwrap(command)
	case "go", "xx-go":
		if !golang.StoreSettings(command, r.state.goEnv) {
			r.goTool(program, r.golang.Go, command)
		}
	case "go-licenses":
		r.goTool(program, r.golang.Licences, command)
	case "ko":
		r.goTool(program, r.golang.Ko, command)
	case "mvn", "mvnw":
		r.toolchain(program, r.maven.Maven, command)
	default:
		if !r.utility(program, command) {
			r.Opaque("`" + program + "`")
		}
	}
}

// goTool runs a tool under the stored Go settings, which the environment overrides.
func (r *runner) goTool(program string, claim func(stage.Command) error, command stage.Command) {
	env := maps.Clone(r.state.goEnv)
	for name, value := range command.Env {
		env[name] = cmp.Or(value, env[name])
	}
	command.Env = env
	r.toolchain(program, claim, command)
}

func (r *runner) toolchain(program string, claim func(stage.Command) error, command stage.Command) {
	if r.bare {
		return
	}
	if err := claim(command); err != nil {
		r.noteToolchainError(err)
		r.Opaque(fmt.Sprintf("`%s` (%v)", program, err))
	}
	r.readSystem(program)
}

const maxShellDepth = 8

var commandFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

func (r *runner) shell(command stage.Command) {
	at := slices.IndexFunc(command.Args, commandFlag.MatchString)
	switch {
	case len(command.Args) > 1 && path.Base(command.Args[1]) == "mvnw":
		command.Args = command.Args[1:]
		r.Run(command)
	case at < 0 || at != len(command.Args)-2 || r.depth >= maxShellDepth || slices.ContainsFunc(command.Args[1:at], isOperand):
		r.Opaque("`" + strings.Join(command.Args[:min(2, len(command.Args))], " ") + "`")
	default:
		r.depth++
		script.Read(command.Args[at+1], command, r)
		r.depth--
	}
}

func isOperand(arg string) bool {
	return !strings.HasPrefix(arg, "-") && !slices.Contains([]string{"pipefail", "errexit", "nounset", "xtrace"}, arg)
}

func (r *runner) unwrap(command stage.Command) {
	wrapper, args := command.Args[0], command.Args[1:]
	command.Env = maps.Clone(command.Env)
	for ; len(args) > 0; args = args[1:] {
		name, value, assigns := strings.Cut(args[0], "=")
		switch {
		case wrapper == "command" && name == "-v":
			return
		case strings.HasPrefix(name, "-"):
			r.Opaque("`" + wrapper + " " + name + "`")
			return
		case !assigns:
			command.Args = args
			r.Run(command)
			return
		}
		command.Env[name] = value
	}
}
