// Package demo is a sample organisation: git repositories, a registry on
// loopback, and a CI that pushes an image for each commit. Holdfast's real code
// runs against it.
package demo

import (
	"context"
	"embed"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"golang.org/x/tools/txtar"

	"github.com/holdfast-release/holdfast/internal/sample"
)

//go:embed samples
var samples embed.FS

// Components are the sample repositories.
var Components = []string{"mesh", "adapter", "proxy", "controller"}

// World is the organisation.
type World struct {
	ConfigFile string

	dir      string
	registry *httptest.Server
	// committing keeps two commits from sharing a work tree.
	committing sync.Mutex
	pushes     atomic.Int64
}

// NewWorld makes the organisation in a folder, with one commit in each repository.
func NewWorld(ctx context.Context, dir string) (*World, error) {
	w := &World{ConfigFile: filepath.Join(dir, "holdfast.yaml"), dir: dir, registry: httptest.NewServer(sample.Registry())}
	for _, base := range []string{"golang:1.26", "maven:3", "runtime:latest"} {
		if err := w.pushBase(ctx, base, "1"); err != nil {
			return nil, err
		}
	}
	for _, component := range Components {
		options := &git.PlainInitOptions{InitOptions: git.InitOptions{DefaultBranch: plumbing.Main}}
		if _, err := git.PlainInitWithOptions(filepath.Join(dir, component), options); err != nil {
			return nil, err
		}
		files := map[string]string{}
		for _, file := range txtar.Parse(w.sample(component + ".txtar")).Files {
			files[file.Name] = string(file.Data)
		}
		if err := w.commit(ctx, component, "Start the "+component, files); err != nil {
			return nil, err
		}
	}
	return w, os.WriteFile(w.ConfigFile, w.sample("holdfast.yaml"), 0o600)
}

// Close stops the registry.
func (w *World) Close() { w.registry.Close() }

func (w *World) host() string { return w.registry.Listener.Addr().String() }

func (w *World) sample(name string) []byte {
	content, _ := samples.ReadFile("samples/" + name) // The names are those embedded.
	return []byte(strings.ReplaceAll(string(content), "REGISTRY", w.host()))
}

func (w *World) pushBase(ctx context.Context, name, edition string) error {
	image := sample.Image{Layers: []map[string]string{{"etc/edition": name + " " + edition}}}
	_, err := image.Push(ctx, w.host()+"/base/"+name)
	return err
}

// commit adds lines to files, commits them, and lets CI build the commit.
func (w *World) commit(ctx context.Context, component, message string, additions map[string]string) error {
	w.committing.Lock()
	defer w.committing.Unlock()
	dir := filepath.Join(w.dir, component)
	for name, addition := range additions {
		name = filepath.Join(dir, name)
		before, _ := os.ReadFile(name) // A new file has nothing before.
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(name, append(before, addition...), 0o600); err != nil {
			return err
		}
	}
	repo, err := git.PlainOpen(dir)
	if err != nil {
		return err
	}
	tree, err := repo.Worktree()
	if err == nil {
		err = tree.AddWithOptions(&git.AddOptions{All: true})
	}
	if err != nil {
		return err
	}
	author := &object.Signature{Name: "Holdfast demo", Email: "demo@example.test", When: time.Now()}
	id, err := tree.Commit(message, &git.CommitOptions{Author: author})
	if err != nil {
		return err
	}
	commit, err := repo.CommitObject(id)
	if err != nil {
		return err
	}
	return w.build(ctx, component, commit)
}

var (
	compiled = regexp.MustCompile(`^(src/main/.*|(cmd/.*/main|server/server)\.go)$`)
	comment  = regexp.MustCompile(`(?m)^\s*//.*\n`)
)

// build stands in for a compiler: the program is its source without the comments.
func (w *World) build(ctx context.Context, component string, commit *object.Commit) error {
	files, err := commit.Files()
	if err != nil {
		return err
	}
	var program strings.Builder
	err = files.ForEach(func(file *object.File) error {
		source, err := file.Contents()
		if compiled.MatchString(file.Name) {
			program.WriteString(comment.ReplaceAllString(source, ""))
		}
		return err
	})
	if err != nil {
		return err
	}
	image := sample.Image{Layers: []map[string]string{{"app": program.String()}}, Revision: commit.Hash.String()}
	_, err = image.Push(ctx, fmt.Sprintf("%s/ci/%s:sha-%s", w.host(), component, commit.Hash))
	return err
}
