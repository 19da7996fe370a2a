package consumer

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// command is the arguments on either side of a word, in a line of a script or in a list.
type command struct {
	before, after []string
	// isList is set for a list of arguments, whose program is named elsewhere.
	isList bool
}

var (
	continuation = regexp.MustCompile(`\\\r?\n`)
	argument     = regexp.MustCompile(`[^\s"',\[\]\x{FEFF}]+`)
)

const commandEnds = "\r\n;|&"

// commandAround returns the command that some of a text stands in.
func commandAround(text string, at span) command {
	before := lineBefore(text, at.start)
	before = before[strings.LastIndexAny(before, commandEnds)+1:]
	after := continuation.ReplaceAllString(textAfter(text, at.end), " ")
	if end := strings.IndexAny(after, commandEnds+"#>"); end >= 0 {
		after = after[:end]
	}
	return command{
		before: argument.FindAllString(strings.TrimSuffix(before, "docker://"), -1),
		after:  argument.FindAllString(after, -1),
	}
}

// argumentKeys are those of the lists that are one command.
var argumentKeys = []string{"args", "arguments", "command", "cmd", "entrypoint"}

// maxArguments is how far a list is looked at on either side of a word.
const maxArguments = 32

// commandIn returns the command around one of a list's items.
func commandIn(items []string, at int) *command {
	return &command{
		before: items[max(0, at-maxArguments):at],
		after:  items[at+1 : min(len(items), at+1+maxArguments)],
		isList: true,
	}
}

// command returns the one that a whole reference stands in.
func (r *reference) command() command {
	text := r.name.in.Original()
	c := commandAround(text, span{r.name.span().start, r.version.span().end})
	if list := r.name.arguments; list != nil && !strings.ContainsAny(text, " \n") {
		return command{slices.Concat(list.before, c.before), slices.Concat(c.after, list.after), true}
	}
	return c
}

// action is what a command does with images.
type action int

const (
	pulls action = iota
	builds
	pushes
	copies
)

var (
	actionByVerb = map[string]action{
		"run": pulls, "pull": pulls,
		"build": builds, "bud": builds, "submit": builds, "imagetools create": builds,
		"push": pushes, "manifest create": pushes, "manifest add": pushes, "manifest annotate": pushes,
		"tag": copies, "copy": copies, "cp": copies,
	}
	imageTools = []string{"docker", "podman", "buildah", "nerdctl", "crane", "gcrane", "skopeo", "regctl", "oras"}
	// targetFlags name what is written whatever the verb, and buildFlags do so in a build.
	targetFlags = []string{"--destination", "--cache-from", "--cache-to"}
	buildFlags  = []string{"-t", "--tag", "name", "ref"}
)

// action goes by the first verb. Most are ordinary words too, so they count only after a tool.
func (c command) action() action {
	hasTool := c.isList
	var previous string
	for _, one := range c.before {
		for _, verb := range []string{previous + " " + one, one} {
			if a, isVerb := actionByVerb[verb]; isVerb && (hasTool || a == builds) {
				return a
			}
		}
		program := path.Base(strings.TrimLeft(one, "@-`("))
		hasTool = hasTool || slices.Contains(imageTools, program) || strings.HasPrefix(program, "$")
		previous = one
	}
	return pulls
}

func isFlag(text string) bool { return strings.HasPrefix(text, "-") }

// isTarget reports whether the word names what the command builds or pushes.
func (c command) isTarget() bool {
	if len(c.before) == 0 {
		return false
	}
	previous, isAssigned := strings.CutSuffix(c.before[len(c.before)-1], "=")
	if slices.Contains(targetFlags, previous) || slices.Contains(buildKeys, strings.TrimRight(c.before[0], ":=")) {
		return true
	}
	switch c.action() {
	case builds:
		return slices.Contains(buildFlags, previous)
	case pushes:
		return !isAssigned
	case copies:
		_, followsVerb := actionByVerb[previous]
		return !isAssigned && !followsVerb && c.lastOperand() == ""
	}
	return false
}

// lastOperand returns the last argument after the word that is no flag nor a flag's value, or "".
func (c command) lastOperand() (operand string) {
	var previous string
	for _, one := range c.after {
		if !isFlag(one) && !isFlag(previous) && len(one) > 1 {
			operand = one
		}
		previous = one
	}
	return operand
}
