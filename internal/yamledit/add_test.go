package yamledit

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

var tag = Entry{Key: "tag", Text: "v1"}

func add(path string, entries ...Entry) edit {
	return func(root *Value) error { return at(root, path).Add(entries...) }
}

func TestAdd(t *testing.T) {
	nested := Nest([]string{"x", "z"}, Entry{Key: "on", Text: "1.10", Comment: "Why."})
	check(t, map[string]editCase{
		"at the end": {"a:\n    b: 1\n", add("a", tag), "a:\n    b: 1\n    tag: v1\n"},
		"before a comment": {
			"a:\n  b: 1 # B.\n\n# C.\nc: 1\n", add("a", tag), "a:\n  b: 1 # B.\n  tag: v1\n\n# C.\nc: 1\n",
		},
		"after a mapping": {"a:\n  b: 1\n# Why.\n  c: 1\n", add("", tag), "a:\n  b: 1\n# Why.\n  c: 1\ntag: v1\n"},
		"after a list":    {"a:\n- 1\n-\n  2\n---\nb: 1\n", add("", tag), "a:\n- 1\n-\n  2\ntag: v1\n---\nb: 1\n"},
		"after a block":   {"a: |-\n  one\n\n  # two\n", add("", tag), "a: |-\n  one\n\n  # two\ntag: v1\n"},
		"nested":          {"a: 1\nb: 1\n", add("", nested...), "a: 1\nb: 1\nx:\n  z:\n    \"on\": \"1.10\" # Why.\n"},
		"a block": {
			"a:\n  b: 1\nc: 1\n", add("a", Entry{Key: "d", Text: "x\ny\n"}), "a:\n  b: 1\n  d: |\n    x\n    y\nc: 1\n",
		},
		"to no value":     {"a: # Why.\nb: 1\n", add("a", tag), "a: # Why.\n  tag: v1\nb: 1\n"},
		"to null":         {"a:  null # Why.\nb: 1\n", add("a", tag), "a: # Why.\n  tag: v1\nb: 1\n"},
		"to empty braces": {"a: {}\n", add("a", tag, Entry{Key: "b"}), "a: {\"tag\": \"v1\", \"b\": \"\"}\n"},
		"to JSON":         {"{\"a\": 1}\n", add("", nested...), "{\"x\": {\"z\": {\"on\": \"1.10\"}}, \"a\": 1}\n"},
		"to null in flow": {"{a: null}\n", add("a", tag), "error: line 1: this value should be a mapping"},
		"to a scalar":     {"b: 1\na: x\n", add("a", tag), "error: line 2: this value should be a mapping"},
		"to an alias":     {"b: &x {}\na: *x\n", add("a", tag), "error: line 2: this value is an alias"},
	})
}

func TestABlockAtTheEndBringsItsFinalBreak(t *testing.T) {
	testkit.Equal(t, "text", apply(t, "a: 1", add("", Entry{Key: "b", Text: "x\n"})), "a: 1\nb: |\n  x\n")
}

func TestPut(t *testing.T) {
	for before, want := range map[string]string{
		"":                    "a:\n  b:\n    tag: v1\n",
		"# Why.":              "# Why.\na:\n  b:\n    tag: v1\n",
		"# Why.\n":            "# Why.\na:\n  b:\n    tag: v1\n",
		"---\n":               "---\na:\n  b:\n    tag: v1\n",
		"c: 1\n":              "c: 1\na:\n  b:\n    tag: v1\n",
		"A:\n  c: 1\n":        "A:\n  c: 1\n  b:\n    tag: v1\n",
		"a:\n  b:\n   c: 1\n": "a:\n  b:\n   c: 1\n   tag: v1\n",
	} {
		file, err := Parse(before)
		testkit.NoError(t, err)
		testkit.NoError(t, file.Put(strings.Fields("a b"), tag))
		got, err := file.Text()
		testkit.NoError(t, err)
		testkit.Equal(t, before, got, want)
	}
}
