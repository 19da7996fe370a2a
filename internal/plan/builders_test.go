package plan

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestWhichWorkflowsBuildAnImage(t *testing.T) {
	onTags := func(steps string) string { return "on:\n  push:\n    tags: ['v*']\njobs:\n  job:\n    " + steps + "\n" }
	all := map[string]string{
		"lint":    onTags("steps: [{run: hadolint Dockerfile}]"),
		"comment": onTags("# docker build\n    steps: []"),
		"main":    "on: {push: {branches: [main]}}\njobs: {job: {steps: [{run: docker push org/app}]}}",
		"test":    onTags("steps: [{uses: docker/build-push-action@v6, with: {push: false}}]"),
		"action":  onTags("steps: [{uses: docker/build-push-action@v6, with: {push: true}}]"),
		"app":     onTags("steps: [{run: docker build -t org/app . && docker push org/app}]"),
		"app-gpu": onTags("steps: [{run: docker buildx build --push -t org/app-gpu .}]"),
		"caller":  onTags("uses: ./.github/workflows/shared.yml"),
	}
	for present, want := range map[string]string{
		"lint comment main":     "",
		"lint test":             "test",
		"lint test action":      "action",
		"test app app-gpu":      "app",
		"action app-gpu":        "action app-gpu",
		"lint main test caller": "caller",
	} {
		workflows := map[string]string{}
		for name := range strings.FieldsSeq(present) {
			workflows[".github/workflows/"+name] = all[name]
		}
		testkit.Equal(t, present, strings.Join(Builders(workflows, "v1.0.0", "ghcr.io/org/app"), " "), want)
	}
}
