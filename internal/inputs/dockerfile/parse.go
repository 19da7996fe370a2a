package dockerfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

// file is a parsed Dockerfile.
type file struct {
	lex        *shell.Lex
	directives string
	globals    []instructions.KeyValuePairOptional
	stages     []stageDefinition
}

type stageDefinition struct {
	*instructions.Stage
	steps []step
}

// step is an instruction, with the text that stands for it in the recipe.
type step struct {
	command instructions.Command
	text    string
}

var officialFrontend = regexp.MustCompile(`^([\w.:-]+/)*docker/dockerfile(-upstream)?([:@]|$)`)

func parse(content []byte) (*file, error) {
	syntax, _, _, _ := parser.DetectSyntax(content)
	if syntax != "" && !officialFrontend.MatchString(syntax) {
		return nil, fmt.Errorf("it is written for the front end %s", syntax)
	}
	result, err := parser.Parse(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	f := &file{lex: shell.NewLex(result.EscapeToken), directives: fmt.Sprintf("syntax=%s escape=%c", syntax, result.EscapeToken)}
	for _, node := range result.AST.Children {
		instruction, err := instructions.ParseInstruction(node)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", node.StartLine, err)
		}
		if stage, ok := instruction.(*instructions.Stage); ok {
			f.stages = append(f.stages, stageDefinition{Stage: stage})
		} else if command, ok := instruction.(instructions.Command); ok && len(f.stages) > 0 {
			last := &f.stages[len(f.stages)-1]
			last.steps = append(last.steps, step{command: command, text: canonical(node)})
		} else if arg, ok := instruction.(*instructions.ArgCommand); ok {
			f.globals = append(f.globals, arg.Args...)
		} else {
			return nil, fmt.Errorf("line %d: %s comes before any FROM", node.StartLine, node.Value)
		}
	}
	if len(f.stages) == 0 {
		return nil, errors.New("it has no FROM")
	}
	return f, nil
}

// canonical writes an instruction without its comments, keyword case or line ends.
func canonical(node *parser.Node) string {
	text := fmt.Sprintf("%s %q json=%t", strings.ToLower(node.Value), node.Flags, node.Attributes["json"])
	for next := node.Next; next != nil; next = next.Next {
		text += fmt.Sprintf(" %q", next.Value)
		for _, child := range next.Children {
			text += " (" + canonical(child) + ")"
		}
	}
	for _, heredoc := range node.Heredocs {
		text += fmt.Sprintf(" <<%q", heredoc.Content)
	}
	return text
}

func parseTrigger(expression string) (step, error) {
	result, err := parser.Parse(strings.NewReader(expression))
	if err != nil {
		return step{}, err
	}
	node := result.AST.Children[0]
	command, err := instructions.ParseCommand(node)
	return step{command: command, text: canonical(node)}, err
}

// patterns is a list of .dockerignore patterns.
type patterns struct {
	text    string
	matcher *patternmatcher.PatternMatcher
	// answers spares the matcher, which is slow, the same question at each commit.
	answers map[string]bool
}

func parseIgnoreFile(content []byte) (*patterns, error) {
	lines, err := ignorefile.ReadAll(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return newPatterns(lines)
}

func newPatterns(lines []string) (*patterns, error) {
	matcher, err := patternmatcher.New(lines)
	return &patterns{text: strings.Join(lines, "\n"), matcher: matcher, answers: map[string]bool{}}, err
}

// match is false for a pattern that fails, so that in doubt a file stays in.
func (p *patterns) match(path string) bool {
	if p.text == "" {
		return false
	}
	matched, known := p.answers[path]
	if !known {
		matched, _ = p.matcher.MatchesOrParentMatches(path)
		p.answers[path] = matched
	}
	return matched
}
