package script

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

func (sh *shell) test(clause *syntax.TestClause) {
	args := []string{"test"}
	syntax.Walk(clause, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.UnaryTest:
			args = append(args, node.Op.String())
		case *syntax.Word:
			args = append(args, sh.literal(node))
			return false
		}
		return true
	})
	sh.observer.Run(stage.Command{FS: sh.fs, Dir: sh.dir, Args: args, Env: sh.env})
}

func (sh *shell) redirect(redirect *syntax.Redirect) {
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		_, err := expand.Document(sh.config(), redirect.Hdoc)
		sh.check(err)
	case syntax.WordHdoc, syntax.DplIn, syntax.DplOut:
		sh.literal(redirect.Word)
	case syntax.RdrIn, syntax.RdrInOut:
		sh.observer.Open(stage.Abs(sh.dir, sh.literal(redirect.Word)))
	case syntax.AppOut, syntax.AppAll:
		// What was in the file stays in it.
		target := stage.Abs(sh.dir, sh.literal(redirect.Word))
		sh.fs.Read(target, "a RUN step appends to it")
		sh.fs.Write(target)
	default:
		sh.fs.Write(stage.Abs(sh.dir, sh.literal(redirect.Word)))
	}
}

func (sh *shell) call(call *syntax.CallExpr) {
	args := sh.fields(call.Args)
	if len(args) == 0 {
		sh.assign(call.Assigns)
		return
	}
	switch args[0] {
	case "cd":
		sh.dir = sh.dirAfterCd(args[1:])
	case "unset":
		for _, name := range args[1:] {
			sh.env[name] = ""
		}
	default:
		child := sh.fork()
		child.assign(call.Assigns)
		sh.observer.Run(stage.Command{FS: sh.fs, Dir: sh.dir, Args: args, Env: child.env, Logged: sh.logged})
	}
}

func (sh *shell) dirAfterCd(args []string) string {
	if len(args) == 0 {
		return unknownDir
	}
	target := args[len(args)-1]
	if strings.HasPrefix(target, "-") || stage.IsGlob(target) {
		return unknownDir
	}
	return sh.fs.Stat(stage.Abs(sh.dir, target)).Path
}

func (sh *shell) assign(assigns []*syntax.Assign) {
	for _, assign := range assigns {
		switch {
		case assign.Name == nil || assign.Array != nil || assign.Index != nil:
			sh.observer.Opaque("an assignment that is not followed")
		case assign.Append:
			sh.env[assign.Name.Value] = sh.Get(assign.Name.Value).Str + sh.literal(assign.Value)
		case !assign.Naked:
			sh.env[assign.Name.Value] = sh.literal(assign.Value)
		}
	}
}
