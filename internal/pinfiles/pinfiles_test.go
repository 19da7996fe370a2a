package pinfiles

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

var release = matrix.Matrix{Version: "v2.0.0", Components: []matrix.Component{{Name: "app", Image: "org/app", Tag: "v2.0.0"}}}

const (
	stale  = "image: org/app:v1.0.0\n"
	pinned = "image: org/app:v2.0.0\n"
)

func TestLinksAndModes(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"in/a.yaml", "outside.yaml", "target.yaml"} {
		testkit.WriteFile(t, name, stale)
	}
	testkit.NoError(t, os.Chmod("in/a.yaml", 0o750))
	for link, target := range map[string]string{
		"in/same.yaml": "a.yaml", "in/out.yaml": "../outside.yaml", "named.yaml": "target.yaml", "folder": "in",
	} {
		testkit.NoError(t, os.Symlink(target, link))
	}
	edit, err := Prepare(release, Request{Paths: []string{"folder", "named.yaml"}})
	testkit.NoError(t, err)
	testkit.NoError(t, edit.Write())

	for name, want := range map[string]string{"in/a.yaml": pinned, "target.yaml": pinned, "outside.yaml": stale} {
		testkit.Equal(t, name, testkit.ReadFile(t, name), want)
	}
	testkit.Equal(t, "skipped", edit.Skipped,
		[]Skipped{{"folder/out.yaml", "it is a link, which is followed only if it is named"}})
	info, err := os.Stat("in/a.yaml")
	testkit.NoError(t, err)
	testkit.Equal(t, "the mode", info.Mode(), 0o750)
}

func TestAFileThatCannotBeWrittenLeavesAllAsTheyWere(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "a/x.yaml", stale)
	testkit.WriteFile(t, "b/x.yaml", stale)
	edit, err := Prepare(release, Request{Paths: []string{"."}})
	testkit.NoError(t, err)
	testkit.NoError(t, os.RemoveAll("b"))
	if edit.Write() == nil {
		t.Error("a file that has gone was written")
	}
	testkit.Equal(t, "the other", testkit.ReadFile(t, "a/x.yaml"), stale)
	left, err := filepath.Glob("a/.*")
	testkit.NoError(t, err)
	testkit.Equal(t, "drafts", len(left), 0)
}

func TestAnOverlayIsSeenWhereverItIsListed(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "base/pod.yaml", stale)
	testkit.WriteFile(t, "gpu/kustomization.yaml", "images: [{name: 'org/app:v1.0.0', newTag: v1.0.0-gpu}]\n")
	edit, err := Prepare(release, Request{Paths: []string{"."}})
	testkit.NoError(t, err)
	testkit.Fails(t, "the write", edit.Write(), fault.Invalid, "gpu/kustomization.yaml:1 selects it as org/app:v1.0.0")
	testkit.Equal(t, "the base", testkit.ReadFile(t, "base/pod.yaml"), stale)
}

func TestAPipeIsReadOnce(t *testing.T) {
	out, in, err := os.Pipe()
	testkit.NoError(t, err)
	defer out.Close()
	_, err = in.WriteString(stale)
	testkit.NoError(t, err)
	testkit.NoError(t, in.Close())
	edit, err := Prepare(release, Request{Paths: []string{fmt.Sprint("/dev/fd/", out.Fd())}})
	testkit.NoError(t, err)
	testkit.Equal(t, "stale mentions", edit.Count(consumer.Edited), 1)
}

func TestSomeFileMustNameAnImage(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "ours.yaml", stale)
	testkit.WriteFile(t, "other/x.yaml", "image: redis:7\n")
	_, err := Prepare(release, Request{Paths: []string{"other"}})
	testkit.Fails(t, "a folder", err, fault.Invalid, "no file there names")
	_, err = Prepare(release, Request{Paths: []string{"other/x.yaml"}})
	testkit.Fails(t, "a file", err, fault.Invalid, "other/x.yaml: it names none")
	edit, err := Prepare(release, Request{Paths: []string{"other/x.yaml", "ours.yaml"}})
	testkit.NoError(t, err)
	testkit.Equal(t, "beside one that does", edit.Skipped[0].Path, "other/x.yaml")
}
