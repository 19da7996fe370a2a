package script

import (
	"io"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

func (sh *shell) fields(words []*syntax.Word) []string {
	fields, err := expand.Fields(sh.config(), words...)
	sh.check(err)
	return fields
}

func (sh *shell) literal(word *syntax.Word) string {
	text, err := expand.Literal(sh.config(), word)
	sh.check(err)
	return text
}

func (sh *shell) check(err error) {
	if err != nil {
		sh.observer.Opaque("an expansion that is not followed")
	}
}

func (sh *shell) config() *expand.Config {
	return &expand.Config{
		Env: sh,
		CmdSubst: func(w io.Writer, substitution *syntax.CmdSubst) error {
			sh.captured().statements(substitution.Stmts)
			output := stage.Text(substitution.Pos().String())
			if isPwd(substitution.Stmts) {
				output = sh.dir
			}
			_, err := io.WriteString(w, output)
			return err
		},
		ProcSubst: func(substitution *syntax.ProcSubst) (string, error) {
			sh.captured().statements(substitution.Stmts)
			return "/dev/fd/63", nil
		},
	}
}

// isPwd reports whether the statements are a lone pwd.
func isPwd(statements []*syntax.Stmt) bool {
	if len(statements) != 1 {
		return false
	}
	call, ok := statements[0].Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 1 && call.Args[0].Lit() == "pwd"
}

// Get implements expand.Environ. A variable that is not set may come from the base image.
func (sh *shell) Get(name string) expand.Variable {
	value, set := sh.env[name]
	switch {
	case name == "PWD":
		value = sh.dir
	case name == "IFS" && !set:
		return expand.Variable{}
	case !set:
		value = stage.Text(name)
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: sh.budget.Spend(name, value)}
}

// Set implements expand.WriteEnviron, for ${NAME:=default}.
func (sh *shell) Set(name string, variable expand.Variable) error {
	sh.env[name] = variable.String()
	return nil
}

// Each implements expand.Environ.
func (sh *shell) Each(yield func(string, expand.Variable) bool) {
	for name := range sh.env {
		if !yield(name, sh.Get(name)) {
			return
		}
	}
}
