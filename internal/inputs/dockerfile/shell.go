package dockerfile

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/script"
	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

const maxShellDepth = 8

var (
	// commandFlag is -c, alone or among other one-letter flags.
	commandFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	// shellOptions follow -o, and so are not the name of a script.
	shellOptions = []string{"pipefail", "errexit", "nounset", "xtrace"}
)

// runsScript follows a shell that is given its script with -c, or that starts a known wrapper.
func runsScript(r *runner, command stage.Command) bool {
	args := command.Args
	if len(args) > 1 && r.programs[path.Base(args[1])].wrapperOf != "" {
		command.Args = args[1:]
		r.Run(command)
		return true
	}
	text, found := inlineScript(args)
	if !found || r.shellDepth >= maxShellDepth {
		shown := args[:min(2, len(args))]
		r.Opaque("`" + strings.Join(shown, " ") + "`")
		return true
	}
	r.shellDepth++
	script.Read(text, command, r)
	r.shellDepth--
	return true
}

// inlineScript returns the script of a command of the form "sh [options] -c script".
func inlineScript(args []string) (text string, found bool) {
	flag := slices.IndexFunc(args, commandFlag.MatchString)
	if flag < 0 || flag != len(args)-2 {
		return "", false
	}
	for _, arg := range args[1:flag] {
		if !strings.HasPrefix(arg, "-") && !slices.Contains(shellOptions, arg) {
			return "", false
		}
	}
	return args[flag+1], true
}

// runsOperand follows a program such as env, which runs the rest of its arguments after any NAME=value.
func runsOperand(r *runner, command stage.Command) bool {
	launcher := command.Args[0]
	args := command.Args[1:]
	command.Env = maps.Clone(command.Env)
	for i, arg := range args {
		name, value, assigns := strings.Cut(arg, "=")
		switch {
		case launcher == "command" && name == "-v":
			return true // It only looks the program up.
		case strings.HasPrefix(name, "-"):
			r.Opaque("`" + launcher + " " + name + "`")
			return true
		case !assigns:
			command.Args = args[i:]
			r.Run(command)
			return true
		}
		command.Env[name] = value
	}
	return true
}
