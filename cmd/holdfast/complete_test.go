package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestCompletion(t *testing.T) {
	t.Parallel()
	c := newCLI(t)
	c.write("other.yaml", `projects:
  - name: shop
    components: [{name: api, repo: api, image: org/api}, {name: web, repo: web, image: org/web}]
    environments: [{name: prod, namespaces: [shop]}]
  - {name: bank, components: [{name: vault, repo: vault, image: org/vault}]}
`)
	for typed, want := range map[string]string{
		"doc":                                "doctor",
		"plan --project ":                    "bank shop",
		"plan v1 --project shop --force ":    "api web",
		"release v1 --ref v":                 "vault=",
		"rollout status --env ":              "prod",
		"report v1 w":                        "web",
		"plan -o ":                           "json text",
		"matrix -o m":                        "markdown modelmesh",
		"token create ci --role m":           "manager",
		"plan v1 -c missing.yaml --project ": "",
	} {
		var offered []string
		for line := range strings.Lines(c.with("HOLDFAST_CONFIG=other.yaml").run(strings.Split("__completeNoDesc "+typed, " ")...)) {
			if !strings.HasPrefix(line, ":") {
				offered = append(offered, strings.TrimSpace(line))
			}
		}
		testkit.Equal(t, typed, strings.Join(offered, " "), want)
	}
	bash := exec.Command("bash", "-c", "source <(holdfast completion bash) && complete -p holdfast")
	registered, err := bash.CombinedOutput()
	testkit.NoError(t, err)
	contains(t, string(registered), "__start_holdfast")
	contains(t, c.run("--version"), "holdfast version ")
}
