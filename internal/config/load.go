package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/forge/github"
)

// maxFileSize is far above a configuration of a thousand components.
const maxFileSize = 4 << 20

// Load reads and checks a configuration file.
func Load(file string) (*Config, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fault.Invalid.Errorf("there is no configuration at %s: write one, or name it with -c or HOLDFAST_CONFIG", file)
	}
	if err != nil {
		return nil, fault.Invalid.Errorf("reading the configuration: %w", err)
	}
	return Parse(file, content)
}

// Parse checks a configuration. Relative paths in it are relative to file.
func Parse(file string, content []byte) (*Config, error) {
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	c := &checker{file: file, dir: dir, lines: map[string]int{"": 1}}
	config := &Config{File: file, Text: string(content)}
	if root := c.document(content); root != nil {
		c.shape(root, reflect.TypeOf(config), "")
		if len(c.problems) == 0 {
			c.yamlError(root.Decode(config))
		}
		if len(c.problems) == 0 {
			c.config(config)
		}
	}
	return config, c.err()
}

// checker collects a file's problems. A place in the file is a path such as "projects.0.name".
type checker struct {
	file, dir string
	lines     map[string]int
	problems  []problem
	nodes     int

	github *github.Client
	// signedIn is set if there are credentials for GitHub's API.
	signedIn bool
}

type problem struct {
	line int
	text string
}

func join(at string, key any) string { return strings.TrimPrefix(fmt.Sprintf("%s.%v", at, key), ".") }

// problemf reports at a place, or if that is not in the file, at the nearest place above it.
func (c *checker) problemf(at, format string, args ...any) {
	for c.lines[at] == 0 {
		at = at[:max(strings.LastIndexByte(at, '.'), 0)]
	}
	c.problems = append(c.problems, problem{line: c.lines[at], text: fmt.Sprintf(format, args...)})
}

func (c *checker) check(at string, err error) {
	if err != nil {
		c.problemf(at, "%v", err)
	}
}

func (c *checker) err() error {
	if len(c.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(c.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var lines []string
	for _, p := range slices.Compact(c.problems) {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", c.file, p.line, p.text))
	}
	return fault.Invalid.Errorf("%s", fault.Redact(strings.Join(lines, "\n")))
}

func (c *checker) document(content []byte) *yaml.Node {
	if len(content) > maxFileSize {
		c.problemf("", "the file is larger than %d MB", maxFileSize>>20)
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			c.problemf("", "the file is empty: start it with \"projects:\"")
			return nil
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			c.yamlError(err)
			return nil
		case document.Content[0].Tag == "!!null":
		case root != nil:
			c.problems = append(c.problems, problem{document.Line, "a second YAML document starts here: list all projects in the first"})
			return nil
		default:
			root = document.Content[0]
		}
	}
}

var yamlPosition = regexp.MustCompile(`line (\d+): (.*)`)

func (c *checker) yamlError(err error) {
	if err == nil {
		return
	}
	p := problem{line: 1, text: strings.TrimPrefix(err.Error(), "yaml: ")}
	if match := yamlPosition.FindStringSubmatch(p.text); match != nil {
		p.line, _ = strconv.Atoi(match[1])
		p.text = match[2]
	}
	p.text = "this is not valid YAML (" + p.text + "): indent with spaces, and quote values that hold \": \" or start with *, { or ["
	c.problems = append(c.problems, p)
}

// path makes a path in the file absolute.
func (c *checker) path(name *string) {
	if *name != "" && !filepath.IsAbs(*name) {
		*name = filepath.Join(c.dir, *name)
	}
}
