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

// These keep a generated or mistaken file from stalling a scan.
const (
	maxSize         = 512 << 10
	maxInstructions = 4000
)

func parse(content []byte) (*file, error) {
	if len(content) > maxSize {
		return nil, fmt.Errorf("it is larger than %d KiB", maxSize>>10)
	}
	syntax, _, _, _ := parser.DetectSyntax(content)
	if syntax != "" && !officialFrontend.MatchString(syntax) {
		return nil, fmt.Errorf("it is written for the front end %s", syntax)
	}
	result, err := parser.Parse(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if len(result.AST.Children) > maxInstructions {
		return nil, fmt.Errorf("it has more than %d instructions", maxInstructions)
	}
	f := &file{
		lex:        shell.NewLex(result.EscapeToken),
		directives: fmt.Sprintf("syntax=%s escape=%c", syntax, result.EscapeToken),
	}
	for _, node := range result.AST.Children {
		if err := f.add(node); err != nil {
			return nil, fmt.Errorf("line %d: %w", node.StartLine, err)
		}
	}
	if len(f.stages) == 0 {
		return nil, errors.New("it has no FROM")
	}
	return f, nil
}

// add appends one instruction.
func (f *file) add(node *parser.Node) error {
	instruction, err := instructions.ParseInstruction(node)
	if err != nil {
		// BuildKit's guess at what was meant differs from run to run.
		cause, _, _ := strings.Cut(err.Error(), " (did you mean")
		return errors.New(cause)
	}
	if from, ok := instruction.(*instructions.Stage); ok {
		f.stages = append(f.stages, stageDefinition{Stage: from})
		return nil
	}
	if command, ok := instruction.(instructions.Command); ok && len(f.stages) > 0 {
		last := &f.stages[len(f.stages)-1]
		last.steps = append(last.steps, step{command: command, text: canonical(node)})
		return nil
	}
	if arg, ok := instruction.(*instructions.ArgCommand); ok {
		f.globals = append(f.globals, arg.Args...)
		return nil
	}
	return fmt.Errorf("%s comes before any FROM", node.Value)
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

// parseTrigger parses the instruction that follows ONBUILD.
func parseTrigger(expression string) (step, error) {
	result, err := parser.Parse(strings.NewReader(expression))
	if err != nil {
		return step{}, err
	}
	node := result.AST.Children[0]
	command, err := instructions.ParseCommand(node)
	return step{command: command, text: canonical(node)}, err
}
