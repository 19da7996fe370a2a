package golang

import (
	"path"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

// Ko claims what "ko build" reads.
func (t *Toolchain) Ko(command stage.Command) error {
	isBuild := len(command.Args) > 1 && (command.Args[1] == "build" || command.Args[1] == "publish")
	if !isBuild {
		return stage.Unsupportedf("only ko build is understood")
	}
	var targets []string
	for _, arg := range command.Args[2:] {
		if strings.HasPrefix(arg, ".") || strings.HasPrefix(arg, "ko://") {
			targets = append(targets, strings.TrimPrefix(arg, "ko://"))
		}
	}
	if len(targets) == 0 {
		targets = []string{"./..."}
	}
	return t.Packages(command, targets)
}

// Packages claims what a build of the targets by ko or a Makefile reads.
func (t *Toolchain) Packages(command stage.Command, targets []string) error {
	b := t.newBuild(command)
	if err := b.compile(targets); err != nil {
		return err
	}
	for _, root := range b.roots {
		b.FS.ReadTreeAndLinks(path.Join(root, "kodata"), "ko copies kodata into the image", nil)
	}
	b.FS.Read(b.Path(".ko.yaml"), "it configures ko")
	return nil
}
