package stage

import (
	"fmt"
	"path"
	"strings"
)

// Command is one program run in a stage.
type Command struct {
	FS   *FS
	Dir  string
	Args []string
	// Env holds only the variables that the Dockerfile or the script set.
	Env map[string]string
	// Logged is set when the output goes nowhere but to the build's log.
	Logged bool
}

// Program returns the name of the executable, without its folder.
func (c Command) Program() string { return path.Base(c.Args[0]) }

// Path resolves an argument against the command's working folder.
func (c Command) Path(name string) string { return Abs(c.Dir, name) }

// ReadPathsIn claims the paths named in a list of flags or folders, such as
// "-L./lib -I/src/include" or "/a:/b".
func (c Command) ReadPathsIn(text, why string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n:,='\"@", r) }
	for _, word := range strings.FieldsFunc(text, isSeparator) {
		if strings.HasPrefix(word, "-I") || strings.HasPrefix(word, "-L") {
			word = word[2:]
		}
		// A word that is wholly unknown is a version, or a folder of the base image.
		if strings.TrimFunc(word, isSymbol) == "" {
			continue
		}
		for _, file := range c.FS.Glob(c.Path(word)) {
			c.FS.ReadTreeAndLinks(file.Path, why, nil)
		}
	}
}

// UnsupportedError is a step that cannot be understood, and so may read anything.
type UnsupportedError struct {
	Reason string
	// NeedsBaseImage is set when the step relies on files that its base image must hold.
	NeedsBaseImage bool
}

func (e *UnsupportedError) Error() string { return e.Reason }

// Unsupportedf returns an UnsupportedError with a formatted reason.
func Unsupportedf(format string, args ...any) error {
	return &UnsupportedError{Reason: Show(fmt.Sprintf(format, args...))}
}
