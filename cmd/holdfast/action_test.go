//go:build e2e

package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

// outputs reads a GITHUB_OUTPUT file as the runner does.
func outputs(text string) map[string]string {
	values := map[string]string{}
	for text != "" {
		head, rest, _ := strings.Cut(text, "\n")
		name, delimiter, _ := strings.Cut(head, "<<")
		values[name], text, _ = strings.Cut(rest, "\n"+delimiter+"\n")
	}
	return values
}

func TestAction(t *testing.T) {
	t.Parallel()
	p, issuer := newProduct(t, plan.ViaPromote), testkit.NewIssuer(t)
	p.top = fmt.Sprintf("actions: {issuer: %q, audience: holdfast, grants: [{repositoryId: 17, refs: [refs/heads/*], role: ci}]}\n", issuer.URL)
	p.configure()
	commit := p.repos["proxy"].Commit("EOF version=forged $(touch made)", testkit.Files{"app": "2"})
	digest, s := p.build("proxy", commit), p.serve()
	runner := testkit.NewFront(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"value": %q}`, issuer.Sign(testkit.Claims{"aud": r.FormValue("audience"), "repository_id": "17", "ref": "refs/heads/main"}))
	}))
	act := func(inputs ...string) (map[string]string, string, error) {
		file := filepath.Join(t.TempDir(), "output")
		testkit.WriteFile(t, file, "")
		command := exec.Command("../../deploy/action/holdfast.sh")
		command.Env = append([]string{
			"PATH=" + os.Getenv("PATH"), "GITHUB_OUTPUT=" + file, "ACTIONS_ID_TOKEN_REQUEST_URL=" + runner.URL + "?a=1", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=x",
			"INPUT_SERVER=" + s.url, "INPUT_PROJECT=product", "INPUT_VERSION=", "INPUT_RELEASE=false", "INPUT_TIMEOUT=100", "INPUT_FORMAT=modelmesh", "INPUT_AUDIENCE=holdfast", "INPUT_TOKEN=",
		}, inputs...)
		log, err := command.CombinedOutput()
		return outputs(testkit.ReadFile(t, file)), string(log), err
	}
	released, log, err := act("INPUT_VERSION=v1.1.0", "INPUT_RELEASE=true")
	if err != nil {
		t.Fatal(err, log)
	}
	testkit.Equal(t, "outputs", []any{len(released), released["version"], released["rendered"] + "\n"}, []any{5, "v1.1.0", p.run("matrix", "-o", "modelmesh")})
	contains(t, released["images"], `"proxy":"`+p.image("proxy")+"@"+digest)
	contains(t, released["notes"], "version=forged")
	fetched, _, _ := act()
	testkit.Equal(t, "the highest release", fetched, released)

	for want, inputs := range map[string][]string{
		"v9.0.0 is not started": {"INPUT_VERSION=v9.0.0", "INPUT_TIMEOUT=1"},
		"is not a version":      {"INPUT_VERSION=v1\n::warning::x", "INPUT_RELEASE=true"},
		"answered 401":          {"INPUT_AUDIENCE=another"},
	} {
		if _, log, err := act(inputs...); err == nil || !strings.Contains(log, want) || strings.Count(log, "\n") != 1 {
			t.Errorf("%v gave %v: %s", inputs, err, log)
		}
	}
}

func TestExampleWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	workflows, _ := filepath.Glob("../../deploy/workflows/*.yml")
	// Copied into a repository of their own, the examples are checked against the action's real inputs and outputs.
	dir := t.TempDir()
	testkit.NewRepoAt(t, filepath.Join(dir, ".git"))
	testkit.NoError(t, os.CopyFS(filepath.Join(dir, "action"), os.DirFS("../../deploy/action")))
	for _, file := range workflows {
		text := strings.ReplaceAll(testkit.ReadFile(t, file), "holdfast-release/holdfast/deploy/action@main", "./action")
		testkit.WriteFile(t, filepath.Join(dir, ".github/workflows", filepath.Base(file)), text)
	}
	command := exec.Command("actionlint")
	command.Dir = dir
	if findings, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, findings)
	}
}
