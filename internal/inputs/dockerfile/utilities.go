package dockerfile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

var (
	// inertTools carry no file's content anywhere.
	inertTools = strings.Fields(`: true false set exit umask ulimit sleep pwd uname arch nproc id whoami hostname which date
		basename dirname tr mkdir rmdir rm touch chmod chown chgrp xx-info xx-verify`)
	// systemTools read the system's settings, and operands that look like paths.
	systemTools = strings.Fields(`apk apt apt-get dnf microdnf yum xx-apk xx-apt xx-apt-get update-ca-certificates
		useradd adduser groupadd addgroup`)
	// readingTools read their operands and nothing else.
	readingTools = strings.Fields("cat cut head tail wc sort uniq file ldd strip upx setcap dos2unix")
	// listingTools print names, which matter only if something takes the output.
	listingTools = strings.Fields("ls du df stat printenv")
	// gitStamps only report where the checkout stands.
	gitStamps = strings.Fields("rev-parse rev-list describe branch symbolic-ref config init tag log")

	// plainSubstitution is a sed script that cannot read, write or run anything.
	plainSubstitution = regexp.MustCompile(`^s(/[^/\n]*/[^/\n]*/|\|[^|\n]*\|[^|\n]*\||#[^#\n]*#[^#\n]*#|:[^:\n]*:[^:\n]*:)[gI\d]*$`)
	gitFileOption     = regexp.MustCompile(`^(-[pufLF]|--(patch|file|blob|name-|stat|raw))`)
	fileTest          = regexp.MustCompile(`^-[defrsxLh]$`)
)

// utility claims what a common small tool reads, and reports whether it knows the tool.
func (r *runner) utility(program string, command stage.Command) bool {
	args := command.Args[1:]
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "" })
	var reads, writes []string
	switch {
	case slices.Contains(inertTools, program), slices.Contains(listingTools, program) && command.Logged:
	case slices.Contains(readingTools, program):
		reads = operands
		if program == "cut" {
			reads = slices.DeleteFunc(reads, func(operand string) bool { return len(operand) == 1 }) // A delimiter.
		}
	case slices.Contains(systemTools, program):
		r.readSystem(program)
		command.ReadPathsIn(strings.Join(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !strings.Contains(arg, "=") }), " "), "named by an option of `"+program+"`")
		reads = slices.DeleteFunc(operands, func(operand string) bool { return !strings.ContainsAny(operand, "./") })
	case program == "echo" || program == "printf":
		reads = slices.DeleteFunc(operands, func(operand string) bool { return command.Logged || !stage.IsGlob(operand) })
	case program == "test" || program == "[":
		for i := 1; i < len(args); i++ {
			if fileTest.MatchString(args[i-1]) {
				reads = append(reads, args[i])
			}
		}
	case program == "git":
		return len(args) > 0 && slices.Contains(gitStamps, args[0]) && !slices.ContainsFunc(args, gitFileOption.MatchString)
	case program == "java":
		return len(args) == 1 && strings.HasSuffix(args[0], "-version")
	case program == "tee":
		reads, writes = operands, operands
	case program == "sed" && len(operands) > 0 && plainSubstitution.MatchString(operands[0]) && !hasFlag(args, "e", "f"):
		reads, writes = operands[1:], operands[1:]
	case slices.Contains([]string{"cp", "mv", "ln", "install"}, program) && len(operands) > 1 && !hasFlag(args, "t"):
		reads, writes = moves(program, operands, hasFlag(args, "r", "R", "a", "T"))
		if program == "ln" {
			for _, target := range reads {
				r.state.linked = union(r.state.linked, []string{command.Path(target)})
			}
		}
	default:
		return false
	}
	for _, name := range reads {
		r.read(command.Path(name), "`"+program+"`")
	}
	for _, name := range writes {
		command.FS.Write(command.Path(name))
	}
	return true
}

// moves returns what cp, mv, ln or install reads and writes.
func moves(program string, operands []string, recursive bool) (reads, writes []string) {
	sources, dest := operands[:len(operands)-1], operands[len(operands)-1]
	for _, source := range sources {
		reads, writes = append(reads, source), append(writes, path.Join(dest, path.Base(source)))
		if program == "ln" && !path.IsAbs(source) {
			// A link's target is resolved from where the link lies.
			reads = append(reads, path.Join(path.Dir(dest), source), path.Join(dest, source))
		}
	}
	if recursive || !strings.HasSuffix(dest, "/") && dest != "." {
		writes = append(writes, dest)
	}
	return reads, writes
}

// hasFlag reports whether any of the one-letter flags is given, or a long flag that starts with one.
func hasFlag(args []string, letters ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if long, ok := strings.CutPrefix(arg, "--"); ok {
			return slices.Contains(letters, long[:min(1, len(long))])
		}
		return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, strings.Join(letters, ""))
	})
}
