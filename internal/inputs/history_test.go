package inputs_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"testing"

	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// randomEdit adds, removes or rewrites a file, or changes its kind.
func randomEdit(random *rand.Rand, start, files testkit.Files) testkit.Files {
	names := slices.Sorted(maps.Keys(start))
	name := names[random.IntN(len(names))]
	other := names[random.IntN(len(names))]
	content := start[name]
	switch random.IntN(12) {
	case 0:
		content = testkit.Deleted
	case 1:
		content = testkit.Symlink + path.Base(other)
	case 2:
		name = tree.Join(tree.Parent(name), path.Base(other))
		content = start[other]
	case 3:
		name = path.Join(tree.Parent(name), "new", path.Base(name))
	case 4:
		content = start[other]
	case 5, 6, 7:
		content = touched(content)
	}
	edited := files.With(nil)
	maps.DeleteFunc(edited, func(old, _ string) bool {
		_, below := tree.Rel(name, old)
		_, above := tree.Rel(old, name)
		return below || above
	})
	edited[name] = content
	return edited
}

func TestAReusedAnalysisEqualsAFreshOne(t *testing.T) {
	s := loadSuite(t)
	for seed, c := range s.Case {
		t.Run(c.Name, func(t *testing.T) {
			build, rules := c.settings(t)
			random := rand.New(rand.NewPCG(1, uint64(seed)))
			objects := testkit.NewObjects()
			replaying := inputs.NewJudge(objects, rules)
			start := s.start(c)
			files := start
			for step := range 40 {
				from := inputs.Side{Tree: objects.Tree(files), Build: build}
				files = randomEdit(random, start, files)
				if step%8 == 7 {
					files = start
				}
				to := inputs.Side{Tree: objects.Tree(files), Build: build}
				got, err := replaying.Compare(from, to)
				testkit.NoError(t, err)
				want, err := inputs.NewJudge(objects, rules).Compare(from, to)
				testkit.NoError(t, err)
				testkit.Equal(t, "verdict", got, want)
				probed := start.With(files)
				afresh := inputs.CountedAfresh(t, objects, rules, to, probed)
				testkit.Equal(t, "counted files", replaying.Counted(probed), afresh)
			}
		})
	}
}

// failing is a repository whose disk fails on one object.
type failing struct {
	*testkit.Objects
	broken tree.ID
	asked  bool
}

var errDisk = errors.New("input/output error")

func (f *failing) Object(id tree.ID) ([]byte, error) {
	if id == f.broken {
		f.asked = true
		return nil, errDisk
	}
	return f.Objects.Object(id)
}

func TestAFailureToReadIsNeverUnchanged(t *testing.T) {
	s := loadSuite(t)
	for _, c := range s.Case {
		build, rules := c.settings(t)
		objects := testkit.NewObjects()
		files := s.start(c)
		from := inputs.Side{Tree: objects.Tree(files), Build: build}
		to := inputs.Side{Tree: objects.Tree(files.With(testkit.Files{"unrelated": "1"})), Build: build}
		for id := range objects.Content {
			source := &failing{Objects: objects, broken: id}
			verdict, err := inputs.NewJudge(source, rules).Review(from, to)
			if source.asked && err == nil && verdict.Outcome == inputs.Unchanged {
				t.Errorf("%s: unchanged, though %q could not be read", c.Name, objects.Content[id])
			}
		}
	}
}

func TestBuildSettings(t *testing.T) {
	objects := testkit.NewObjects()
	root := objects.Tree(testkit.Files{"Dockerfile": "FROM scratch AS a\nARG MODE\nARG COMMIT_SHA\n"})
	old := inputs.Build{
		Dockerfile: "Dockerfile",
		Platforms:  []string{"linux/amd64", "linux/arm64"},
		Args:       map[string]string{"COMMIT_SHA": "1"},
	}
	for summary, edit := range map[string]func(*inputs.Build){
		"The build's platforms changed.": func(b *inputs.Build) { b.Platforms = []string{"linux/amd64"} },
		"The build's target changed.":    func(b *inputs.Build) { b.Target = "a" },
		"The build's arguments changed.": func(b *inputs.Build) { b.Args = map[string]string{"MODE": "fips"} },
		"No file differs.": func(b *inputs.Build) {
			b.Args = map[string]string{"COMMIT_SHA": "2"}
			b.Platforms = []string{"linux/arm64", "linux/amd64"}
		},
	} {
		build := old
		edit(&build)
		judge := inputs.NewJudge(objects, inputs.Rules{})
		verdict, err := judge.Compare(inputs.Side{Tree: root, Build: old}, inputs.Side{Tree: root, Build: build})
		testkit.NoError(t, err)
		testkit.Equal(t, "summary", verdict.Summary, summary)
	}
}
