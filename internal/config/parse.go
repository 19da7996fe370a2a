package config

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxFileSize is far above a configuration of a thousand components.
const maxFileSize = 4 << 20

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

// document returns the root of the file's one YAML document, or nil.
func (c *checker) document(content []byte) *yaml.Node {
	if len(content) > maxFileSize {
		c.problemf("", "the file is larger than %d MB", maxFileSize>>20)
		return nil
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			c.problemf("", "the file is empty: start it with \"projects:\"")
			return nil
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			c.yamlError(err)
			return nil
		case document.Content[0].Tag == "!!null":
			// A stray "---" makes an empty document.
		case root != nil:
			const text = "a second YAML document starts here: list all projects in the first"
			c.problems = append(c.problems, problem{line: document.Line, text: text})
			return nil
		default:
			root = document.Content[0]
		}
	}
}

// yamlPosition finds the line, which the YAML library gives only in its text.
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
	p.text = "this is not valid YAML (" + p.text +
		"): indent with spaces, and quote values that hold \": \" or start with *, { or ["
	c.problems = append(c.problems, p)
}
