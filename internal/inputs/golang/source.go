package golang

import (
	"bytes"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"regexp"
	"strconv"
	"strings"
)

// source is what a Go file makes the go command read besides itself.
type source struct {
	imports []string
	embeds  []string
	// preamble is the C text above import "C".
	preamble string
	usesC    bool
	// needsIgnoreTag marks generators and examples kept out of every build.
	needsIgnoreTag bool
}

var embedArgument = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|\\S+")

func parseSource(content []byte) (source, error) {
	const mode = parser.ImportsOnly | parser.ParseComments | parser.SkipObjectResolution
	file, err := parser.ParseFile(token.NewFileSet(), "", content, mode)
	if err != nil {
		return source{}, err
	}
	var s source
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		switch path {
		case "C":
			s.usesC = true
		case "embed":
			s.embeds = embedPatterns(content)
		default:
			s.imports = append(s.imports, path)
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			inHeader := comment.Pos() < file.Package
			if inHeader && needsIgnoreTag(comment) {
				s.needsIgnoreTag = true
			}
			if !inHeader && s.usesC {
				text := comment.Text[2:] // Drop the "//" or "/*".
				s.preamble += strings.TrimSuffix(text, "*/") + "\n"
			}
		}
	}
	return s, nil
}

func embedPatterns(content []byte) []string {
	var patterns []string
	for _, rest := range bytes.Split(content, []byte("//go:embed"))[1:] {
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		for _, argument := range embedArgument.FindAllString(string(line), -1) {
			if unquoted, err := strconv.Unquote(argument); err == nil {
				argument = unquoted
			}
			patterns = append(patterns, argument)
		}
	}
	return patterns
}

func needsIgnoreTag(comment *ast.Comment) bool {
	if !constraint.IsGoBuild(comment.Text) {
		return false
	}
	expression, err := constraint.Parse(comment.Text)
	return err == nil && requiresIgnore(expression)
}

func requiresIgnore(expression constraint.Expr) bool {
	switch e := expression.(type) {
	case *constraint.TagExpr:
		return e.Tag == "ignore"
	case *constraint.AndExpr:
		return requiresIgnore(e.X) || requiresIgnore(e.Y)
	case *constraint.OrExpr:
		return requiresIgnore(e.X) && requiresIgnore(e.Y)
	}
	return false
}
