package tree_test

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/tree"
)

func TestWhichChangesASnapshotSaw(t *testing.T) {
	before := testkit.Files{"dir/a": "head\nbody", "dir/b": "1", "other/c": "1"}

	lookUp := func(name string) func(*tree.Snapshot) {
		return func(s *tree.Snapshot) { s.Lookup(name) }
	}
	read := func(s *tree.Snapshot) {
		_, err := s.Read("dir/a", s.Lookup("dir/a"))
		testkit.NoError(t, err)
	}
	parseFirstLine := func(s *tree.Snapshot) {
		parser := tree.NewParsed(func(content []byte) (string, error) {
			first, _, _ := strings.Cut(string(content), "\n")
			return first, nil
		})
		_, err := parser.Get(s, "dir/a", s.Lookup("dir/a"))
		testkit.NoError(t, err)
	}
	listButHidden := func(s *tree.Snapshot) {
		s.List("dir", func(name string) bool { return strings.HasPrefix(name, ".") })
	}

	for name, c := range map[string]struct {
		use  func(*tree.Snapshot)
		edit testkit.Files
		want bool
	}{
		"looked up, then edited":          {lookUp("dir/a"), testkit.Files{"dir/a": "2"}, false},
		"looked up, then deleted":         {lookUp("dir/a"), testkit.Files{"dir/a": testkit.Deleted}, true},
		"looked up, then made a link":     {lookUp("dir/a"), testkit.Files{"dir/a": testkit.Symlink + "b"}, true},
		"looked up, then given a sibling": {lookUp("dir/a"), testkit.Files{"dir/new": "1"}, false},
		"not found, then added":           {lookUp("new/a"), testkit.Files{"new/a": "1"}, true},
		"read, then edited":               {read, testkit.Files{"dir/a": "2"}, true},
		"read, then another edited":       {read, testkit.Files{"dir/b": "2"}, false},
		"parsed, and parses the same":     {parseFirstLine, testkit.Files{"dir/a": "head\nother"}, false},
		"parsed, and parses differently":  {parseFirstLine, testkit.Files{"dir/a": "other\nbody"}, true},
		"listed, then given a file":       {listButHidden, testkit.Files{"dir/new": "1"}, true},
		"listed, then given a folder":     {listButHidden, testkit.Files{"dir/new/a": "1"}, true},
		"listed, then given a dotfile":    {listButHidden, testkit.Files{"dir/.new": "1"}, false},
		"listed, then a file edited":      {listButHidden, testkit.Files{"dir/b": "2"}, false},
		"listed, then added elsewhere":    {listButHidden, testkit.Files{"other/new": "1"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			objects := testkit.NewObjects()
			store := tree.NewStore(objects)
			snapshot := store.Snapshot(objects.Tree(before))
			c.use(snapshot)
			changes, err := store.Diff(objects.Tree(before), objects.Tree(before.With(c.edit)))
			testkit.NoError(t, err)
			if len(changes) != 1 {
				t.Fatalf("want one change, got %v", changes)
			}
			testkit.Equal(t, "saw", snapshot.Saw(changes[0]), c.want)
		})
	}
}

func TestRel(t *testing.T) {
	for _, c := range []struct {
		dir, path, want string
		inside          bool
	}{
		{"", "a/b", "a/b", true},
		{"a", "a", "", true},
		{"a", "a/b/c", "b/c", true},
		{"a", "ab/c", "", false},
		{"a/b", "a", "", false},
	} {
		rest, inside := tree.Rel(c.dir, c.path)
		testkit.Equal(t, c.path+" from "+c.dir, rest, c.want)
		testkit.Equal(t, c.path+" is in "+c.dir, inside, c.inside)
	}
}
