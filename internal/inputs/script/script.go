// Package script reads a shell script and reports what it would run and open,
// without running any of it. Both arms of every condition are taken; a variable
// or folder that depends on a condition becomes unknown.
package script

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

// Past these, a script is not understood.
const (
	// maxStatements bounds nested loops.
	maxStatements = 2000
	// maxLength is the most that Linux passes to a shell in one argument.
	maxLength = 128 << 10
	// maxBrackets bounds nesting, which the parser follows by recursion.
	maxBrackets = 4000
)

// Observer is told of each effect of a script, in order.
type Observer interface {
	// Run is a program, or a builtin that this package does not model.
	Run(stage.Command)
	// Open is a redirection from a file.
	Open(path string)
	// Opaque is a construct that is not understood.
	Opaque(what string)
}

type shell struct {
	fs       *stage.FS
	dir      string
	env      map[string]string
	observer Observer
	// followed counts the statements of the whole script, subshells included.
	followed *int
	budget   *stage.Budget
	// logged is set while the output goes nowhere but to the build's log.
	logged bool
}

// Read follows a script that starts in the folder and environment of start.
func Read(text string, start stage.Command, observer Observer) {
	brackets := strings.Count(text, "(") + strings.Count(text, "{")
	if len(text) > maxLength || brackets > maxBrackets {
		observer.Opaque("a script that is too long to follow")
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		observer.Opaque("a script that cannot be parsed")
		return
	}
	sh := &shell{
		fs:       start.FS,
		dir:      start.Dir,
		env:      start.Env,
		observer: observer,
		followed: new(int),
		budget:   new(stage.Budget),
		logged:   start.Logged,
	}
	sh.fork().statements(file.Stmts)
}

// fork returns a subshell, whose changes of folder and variables do not come back.
func (sh *shell) fork() *shell {
	child := *sh
	child.env = make(map[string]string, len(sh.env))
	maps.Copy(child.env, sh.env)
	return &child
}

// captured returns a subshell whose output something takes.
func (sh *shell) captured() *shell {
	child := sh.fork()
	child.logged = false
	return child
}

// maybe follows statements that might not run, and makes what they changed unknown.
func (sh *shell) maybe(statements ...*syntax.Stmt) {
	branch := sh.fork()
	branch.statements(statements)
	sh.logged = branch.logged
	if branch.dir != sh.dir {
		sh.dir = unknownDir
	}
	for name, value := range branch.env {
		if old, set := sh.env[name]; !set || old != value {
			sh.env[name] = stage.Text(name)
		}
	}
}

var unknownDir = "/" + stage.Text("cd")

func (sh *shell) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		sh.statement(statement)
	}
}

func (sh *shell) statement(statement *syntax.Stmt) {
	*sh.followed++
	if *sh.followed > maxStatements {
		sh.observer.Opaque("a script that is too long to follow")
		return
	}
	if statement.Background {
		sh = sh.fork()
	}
	for _, redirect := range statement.Redirs {
		sh.redirect(redirect)
	}
	if len(statement.Redirs) > 0 && sh.logged {
		sh.logged = false
		// A bare exec redirects all that follows.
		defer func() { sh.logged = !calls(statement, "exec") }()
	}
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		sh.call(command)
	case *syntax.BinaryCmd:
		sh.binary(command)
	case *syntax.Block:
		sh.statements(command.Stmts)
	case *syntax.Subshell:
		sh.fork().statements(command.Stmts)
	case *syntax.DeclClause:
		sh.assign(command.Args)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			sh.statement(command.Stmt)
		}
	case *syntax.IfClause:
		for clause := command; clause != nil; clause = clause.Else {
			sh.maybe(append(clause.Cond, clause.Then...)...)
		}
	case *syntax.CaseClause:
		sh.literal(command.Word)
		for _, item := range command.Items {
			sh.maybe(item.Stmts...)
		}
	case *syntax.ForClause:
		sh.loop(command)
	case *syntax.TestClause:
		sh.test(command)
	default:
		sh.observer.Opaque("a shell construct that is not followed")
	}
}

// conditions are the commands that are expected to fail at times. Any other is taken to succeed.
var conditions = []string{"test", "[", "grep", "false", "command", "which"}

// binary follows &&, || and pipes.
func (sh *shell) binary(command *syntax.BinaryCmd) {
	switch {
	case command.Op == syntax.AndStmt && !calls(command.X, conditions...):
		sh.statements([]*syntax.Stmt{command.X, command.Y})
	case command.Op == syntax.AndStmt, command.Op == syntax.OrStmt && calls(command.Y, "exit"):
		sh.statement(command.X)
		sh.maybe(command.Y)
	case command.Op == syntax.OrStmt:
		sh.maybe(command.X)
		sh.maybe(command.Y)
	default:
		sh.captured().statement(command.X)
		sh.fork().statement(command.Y)
	}
}

// calls reports whether a statement runs one of the names; [[ counts as "test".
func calls(statement *syntax.Stmt, names ...string) (found bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		var name string
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			name = call.Args[0].Lit()
		} else if _, ok := node.(*syntax.TestClause); ok {
			name = "test"
		}
		if slices.Contains(names, name) {
			found = true
		}
		return !found
	})
	return found
}

func (sh *shell) loop(clause *syntax.ForClause) {
	words, ok := clause.Loop.(*syntax.WordIter)
	if !ok || !words.InPos.IsValid() {
		sh.observer.Opaque("a loop that is not followed")
		return
	}
	for _, item := range sh.fields(words.Items) {
		if stage.IsGlob(item) {
			sh.observer.Opaque("a loop over files")
		}
		sh.env[words.Name.Value] = item
		sh.statements(clause.Do)
	}
}
