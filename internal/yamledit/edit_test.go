package yamledit

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

type edit func(root *Value) error

// editCase wants a text, or "error: " and the start of a message.
type editCase struct {
	before string
	edit   edit
	want   string
}

// savings are the ways in which editors save one text.
var savings = map[string]func(string) string{
	"LF":             func(text string) string { return text },
	"CRLF":           func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"BOM":            func(text string) string { return "\uFEFF" + text },
	"no final break": func(text string) string { return strings.TrimSuffix(text, "\n") },
}

func apply(t *testing.T, text string, edit edit) string {
	t.Helper()
	file, err := Parse(text)
	testkit.NoError(t, err)
	if err := edit(file.Documents()[0]); err != nil {
		return "error: " + err.Error()
	}
	edited, err := file.Text()
	if err != nil {
		return "error: " + err.Error()
	}
	return edited
}

// check makes each edit on each saving of its text, which the edit must keep.
func check(t *testing.T, cases map[string]editCase) {
	for name, c := range cases {
		for saved, save := range savings {
			t.Run(name+"/"+saved, func(t *testing.T) {
				got := apply(t, save(c.before), c.edit)
				if !strings.HasPrefix(c.want, "error: ") {
					testkit.Equal(t, "text", got, save(c.want))
				} else if !strings.HasPrefix(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		}
	}
}

func at(root *Value, path string) *Value { return root.Get(strings.Fields(path)...) }

func set(path, text string) edit {
	return func(root *Value) error { return at(root, path).Set(text) }
}

func TestSet(t *testing.T) {
	check(t, map[string]editCase{
		"plain": {
			"# Head.\na:   old  # Why.\nb: old\n", set("a", "new"), "# Head.\na:   new  # Why.\nb: old\n",
		},
		"the same":          {"a: \"\\x6fld\"\n", set("a", "old"), "a: \"\\x6fld\"\n"},
		"a number to text":  {"a: 1.10\n", set("a", "1.10"), "a: \"1.10\"\n"},
		"single quotes":     {"a: 'it''s' # Why.\n", set("a", "that's"), "a: 'that''s' # Why.\n"},
		"double quotes":     {"a: \"x\\\"y\" # Why.\n", set("a", "new"), "a: \"new\" # Why.\n"},
		"quotes over lines": {"a: \"x\n  y\"\nb: 1\n", set("a", "new"), "a: \"new\"\nb: 1\n"},
		"a break in quotes": {"a: 'old'\n", set("a", "x\ny"), "a: \"x\\ny\"\n"},
		"no value":          {"a:\nb: 1\n", set("a", "new"), "a: new\nb: 1\n"},
		"null":              {"a: ~\n", set("a", "new"), "a: new\n"},
		"flow":              {"a: {b: old, c: [old]}\n", set("a b", "new"), "a: {b: new, c: [old]}\n"},
		"JSON":              {"{\"a\" : \"old\"}\n", set("a", "new"), "{\"a\" : \"new\"}\n"},
		"wide characters":   {"{é日: x, a: old}\n", set("a", "new"), "{é日: x, a: new}\n"},
		"a line separator":  {"b: \"x\u2028  y\"\na: old\n", set("a", "new"), "b: \"x\u2028  y\"\na: new\n"},
		"an anchor and tag": {"a: &unused !!str old\n", set("a", "new"), "a: &unused !!str new\n"},
		"other documents":   {"a: old\n---\na: old\n", set("a", "new"), "a: new\n---\na: old\n"},
		"an alias":          {"b: &x old\na: *x\n", set("a", "new"), "error: line 2: this value is an alias"},
		"inside an alias":   {"b: &x {c: old}\na: *x\n", set("a c", "new"), "error: line 2: this value is an alias"},
		"merged in": {
			"b: &x {c: old}\na:\n  <<: *x\n", set("a c", "new"), "error: line 3: this value is an alias",
		},
		"an anchor in use": {
			"a: &x old\nb: [*x]\n", set("a", "new"), "error: line 1: other values are aliases of this one (&x)",
		},
		"a variable":         {"a: ${TAG}\n", set("a", "new"), "error: line 1: this value is a template"},
		"a quoted template":  {"a: '{{ .Tag }}'\n", set("a", "new"), "error: line 1: this value is a template"},
		"a bare template":    {"a: {{ .Tag }}\n", set("a", "new"), "error: line 1: this value is a template"},
		"JSON with a dollar": {"a: '{\"b\": \"$\"}'\n", set("a", "new"), "a: 'new'\n"},
		"a folded block":     {"a: >\n  old\n", set("a", "new"), "error: line 1: this value is not a single line"},
		"plain over lines":   {"a: x\n  y\n", set("a", "new"), "error: line 1: this value is not a single line"},
		"a list":             {"a: [old]\n", set("a", "new"), "error: line 1: this value is not a single line"},
	})
}

func TestTextThatCouldReadAsSomethingElseIsQuoted(t *testing.T) {
	for _, text := range strings.Fields("v1 1.2.3 1.2.3-rc1 org/app:v1@sha256:ab yesterday") {
		testkit.Equal(t, text, apply(t, "a: x", set("a", text)), "a: "+text)
	}
	quoted := []string{"", "1", "1.10", "1e3", "0x1F", "1:2.3.4", "2024-01-02", "No", "on", "null", "a b", "-a"}
	for _, text := range quoted {
		testkit.Equal(t, text, apply(t, "a: x", set("a", text)), `a: "`+text+`"`)
	}
}

func TestSetInABlock(t *testing.T) {
	const before = "a: | # Why.\n\n    one\n      two\n    three\nb: 1\n"
	check(t, map[string]editCase{
		"one line": {before, set("a", "\none\n  2\nthree\n"), "a: | # Why.\n\n    one\n      2\n    three\nb: 1\n"},
		"more lines": {
			before, set("a", "\none\n  two\nthree\n\nfour\n"),
			"a: | # Why.\n\n    one\n      two\n    three\n\n    four\nb: 1\n",
		},
		"fewer":    {before, set("a", "\none\nthree\n"), "a: | # Why.\n\n    one\n    three\nb: 1\n"},
		"empty":    {"x:\n  a: |\n  b: 1\n", set("x a", "new\n"), "x:\n  a: |\n    new\n  b: 1\n"},
		"stripped": {"a: |-\n  one\n  two\n", set("a", "one\n2"), "a: |-\n  one\n  2\n"},
		"a final break that the header forbids": {
			"a: |-\n  one\n", set("a", "two\n"), "error: line 1: this part of the file is laid out in a way",
		},
	})
}

func TestEdit(t *testing.T) {
	inside := func(inner edit) edit {
		return func(root *Value) error {
			content := root.Get("a").Content()
			if err := content.Parse(); err != nil {
				return err
			}
			return inner(content.Documents()[0])
		}
	}
	check(t, map[string]editCase{
		"YAML in a block": {"a: |\n  # Why.\n  b: old\n", inside(set("b", "new")), "a: |\n  # Why.\n  b: new\n"},
		"JSON in quotes":  {"a: '{\"b\": \"old\"}'\n", inside(set("b", "new")), "a: '{\"b\": \"new\"}'\n"},
		"YAML in quotes":  {"a: \"b: old\\n\"\n", inside(set("b", "new")), "a: \"b: new\\n\"\n"},
		"nothing to do":   {"a: >\n  b: old\n", inside(set("b", "old")), "a: >\n  b: old\n"},
		"the line of JSON in quotes": {
			"x: 1\na: '{\"b\": \"$B\"}'\n", inside(set("b", "new")), "error: line 2: this value is a template",
		},
		"quotes inside quotes": {"a: \"b: old\\n\"\n", inside(set("b", "1.10")), "a: \"b: \\\"1.10\\\"\\n\"\n"},
		"the file's lines": {
			"x: 1\na: |\n  c: 1\n  b: $B\n", inside(set("b", "new")), "error: line 4: this value is a template",
		},
	})
}

func TestRekey(t *testing.T) {
	rekey := func(root *Value) error { return root.Get("tag").Rekey("digest", "new") }
	check(t, map[string]editCase{
		"block":       {"a: 1\ntag: 'old' # Why.\nb: 1\n", rekey, "a: 1\ndigest: 'new' # Why.\nb: 1\n"},
		"JSON":        {"{\"Tag\": \"old\"}\n", rekey, "{\"digest\": \"new\"}\n"},
		"a template":  {"tag: $TAG\n", rekey, "error: line 1: this value is a template"},
		"a block key": {"? |-\n  tag\n: old\n", rekey, "error: line 1: this key cannot be edited safely"},
	})
}

func TestRemove(t *testing.T) {
	remove := func(path string) edit { return func(root *Value) error { return at(root, path).Remove() } }
	fromItem := func(root *Value) error {
		for _, item := range root.Children() {
			return item.Get("a").Remove()
		}
		return nil
	}
	check(t, map[string]editCase{
		"with its comment": {"a: 1 # A.\nb: 2 # B.\nc: 3\n", remove("b"), "a: 1 # A.\nc: 3\n"},
		"the last line":    {"x:\n  a: 1\n  b: 2\n", remove("x b"), "x:\n  a: 1\n"},
		"the first line":   {"a: 1\nb: 2\n", remove("a"), "b: 2\n"},
		"after a dash":     {"# Head.\n- a: 1\n  b: 2\n", fromItem, "# Head.\n- b: 2\n"},
		"first in flow":    {"x: {a: 1, b: 2}\n", remove("x a"), "x: {b: 2}\n"},
		"last in JSON":     {"{\n  \"a\": 1,\n  \"b\": \"2\"\n}\n", remove("b"), "{\n  \"a\": 1\n}\n"},
		"the only entry":   {"x:\n  a: 1\n", remove("x a"), "error: line 2: this entry cannot be removed safely"},
		"a mapping":        {"a: {c: 1}\nb: 2\n", remove("a"), "error: line 1: this entry cannot be removed safely"},
		"an anchor in use": {"a: &x 1\nb: *x\n", remove("a"), "error: line 1: other values are aliases"},
	})
}

var ours = regexp.MustCompile(`^ours\d$`)

func TestComments(t *testing.T) {
	note := func(comment string) edit {
		return func(root *Value) error {
			root.Get("a").Note(ours, comment)
			return nil
		}
	}
	check(t, map[string]editCase{
		"added":            {"a: x  \nb: y\n", note("ours1"), "a: x # ours1\nb: y\n"},
		"replaced":         {"a: x   # ours1\n", note("ours2"), "a: x # ours2\n"},
		"removed":          {"a: x # ours1\n", note(""), "a: x\n"},
		"none to remove":   {"a: x  \n", note(""), "a: x  \n"},
		"the user's stays": {"a: x # Why.\n", note("ours1"), "a: x # Why.\n"},
		"not in flow":      {"{a: x, b: y}\n", note("ours1"), "{a: x, b: y}\n"},
		"not over lines":   {"a:\n  x\n", note("ours1"), "a:\n  x\n"},
	})
	for text, want := range map[string]bool{"a: x # ours1": true, "a: x # Why.": false, "a: x": false} {
		testkit.Equal(t, text, root(t, text).Get("a").HasNote(ours), want)
	}
}

func TestSeveralEdits(t *testing.T) {
	both := func(first, second edit) edit {
		return func(root *Value) error { return errors.Join(first(root), second(root)) }
	}
	check(t, map[string]editCase{
		"in any order": {"a: x\nb: x\n", both(set("b", "two"), set("a", "one")), "a: one\nb: two\n"},
		"overlapping": {
			"a: old\n", both(set("a", "o"), set("a", "two")), "error: line 1: this part of the file is laid out",
		},
	})
}
