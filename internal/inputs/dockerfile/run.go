package dockerfile

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// runner observes one RUN step.
type runner struct {
	*walk
	state *state
	text  string
	// shellDepth counts nested shells.
	shellDepth int
	// readsAll is set once the step has claimed all that its stage holds.
	readsAll bool
	// emptyStage is set when the stage holds nothing of the repository, so that there is nothing to claim.
	emptyStage bool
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
		r.emptyStage, s.opaque, start.FS = true, true, s.fs.Clone()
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
	if r.readsAll {
		return
	}
	r.readsAll = true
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
	program, known := r.programs[command.Program()]
	if program.wrapperOf != "" {
		r.read(command.Path(command.Args[0]), program.wrapperOf)
	} else if isOwnProgram(command) {
		r.Opaque("`" + command.Args[0] + "`")
		return
	}
	understood := false
	if known {
		understood = program.claim(r, command)
	}
	if !understood {
		r.Opaque("`" + command.Program() + "`")
	}
}
