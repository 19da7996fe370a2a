package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

// The tests run the real program: testscript puts this test binary on the PATH as "holdfast".
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"holdfast": main}) }

// cli runs holdfast in a folder, with a database of its own.
type cli struct {
	t   testing.TB
	dir string
	env []string
	db  *store.Store
}

func newCLI(t testing.TB) *cli {
	c := &cli{t: t, dir: t.TempDir()}
	c.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "HOLDFAST_DATABASE_URL=" + testkit.DatabaseURL(t), "HOLDFAST_GIT_TOKEN=" + testkit.GitToken}
	c.env = append(c.env, loopbackOnly(t)...)
	return c
}

// loopbackOnly returns the variables that send a request for any other host to a proxy, which fails the test.
func loopbackOnly(t testing.TB) []string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("holdfast asked %s, which is not on loopback", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return []string{"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=localhost,127.0.0.1,::1"}
}

// with returns a cli that has more variables.
func (c *cli) with(variables ...string) *cli {
	return &cli{t: c.t, dir: c.dir, env: slices.Concat(c.env, variables)}
}

func (c *cli) databaseURL() (url string) {
	for _, variable := range c.env {
		if value, ok := strings.CutPrefix(variable, "HOLDFAST_DATABASE_URL="); ok {
			url = value
		}
	}
	return url
}

// database opens the database, as another replica would.
func (c *cli) database() *store.Store {
	if c.db == nil {
		db, err := store.Open(c.t.Context(), c.databaseURL(), "")
		testkit.NoError(c.t, err)
		c.t.Cleanup(func() { testkit.NoError(c.t, db.Close()) })
		c.db = db
	}
	return c.db
}

func (c *cli) write(name, text string) { testkit.WriteFile(c.t, filepath.Join(c.dir, name), text) }
func (c *cli) read(name string) string { return testkit.ReadFile(c.t, filepath.Join(c.dir, name)) }

// output is what a process has written so far.
type output struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

// process is one run of holdfast.
type process struct {
	*exec.Cmd
	t              testing.TB
	stdout, stderr output
}

func (c *cli) start(args ...string) *process {
	c.t.Helper()
	p := &process{Cmd: exec.Command("holdfast", args...), t: c.t}
	p.Dir, p.Env, p.Stdout, p.Stderr = c.dir, c.env, &p.stdout, &p.stderr
	testkit.Start(c.t, p.Cmd)
	return p
}

// exits waits for the process, and checks its exit code and that its standard error has each text.
func (p *process) exits(code int, texts ...string) *process {
	p.t.Helper()
	// A command that hangs fails its own test, and does not use up the time of all.
	defer time.AfterFunc(4*time.Minute, func() { _ = p.Process.Kill() }).Stop()
	if err := p.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatal(err)
	}
	if p.ProcessState.ExitCode() != code {
		p.t.Fatalf("%v: exit code %d, want %d\n%s%s", p.Args, p.ProcessState.ExitCode(), code, &p.stdout, &p.stderr)
	}
	contains(p.t, p.stderr.String(), texts...)
	if strings.Contains(p.stdout.String()+p.stderr.String(), testkit.GitToken) {
		p.t.Errorf("%v printed the git token", p.Args)
	}
	return p
}

// says waits until the standard error has a text.
func (p *process) says(text string) {
	p.t.Helper()
	testkit.Eventually(p.t, fmt.Sprintf("%v says %q", p.Args, text), func() bool { return strings.Contains(p.stderr.String(), text) })
}

// run runs a command that must succeed, and returns its standard output.
func (c *cli) run(args ...string) string {
	c.t.Helper()
	return c.start(args...).exits(0).stdout.String()
}

// decode runs a command that must succeed, with -o json.
func decode[T any](c *cli, args ...string) (result T) {
	c.t.Helper()
	testkit.NoError(c.t, json.Unmarshal([]byte(c.run(append(args, "-o", "json")...)), &result))
	return result
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// changedLines returns the lines of after that differ from those of before, which must have as many.
func changedLines(t testing.TB, before, after string) (changed []string) {
	t.Helper()
	olds, news := strings.Split(before, "\n"), strings.Split(after, "\n")
	if len(olds) != len(news) {
		t.Fatalf("the number of lines changed:\n%s\n%s", before, after)
	}
	for i := range news {
		if olds[i] != news[i] {
			changed = append(changed, strings.TrimSpace(news[i]))
		}
	}
	return changed
}
