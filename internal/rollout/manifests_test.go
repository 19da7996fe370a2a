package rollout

import (
	"fmt"
	"testing"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/kuberef"
	"github.com/holdfast-release/holdfast/internal/manifests"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestTheEnvironmentsOwnConfigMapIsOnlyAWarning(t *testing.T) {
	for want, configMap := range map[string]*kuberef.Ref{
		"warning [ConfigMap a/settings]; error [ConfigMap other]; ": {Namespace: "a", Name: "settings"},
		"error [ConfigMap settings ConfigMap other]; ":              nil,
	} {
		var needs manifestNeeds
		for _, name := range []string{"settings", "other"} {
			ref := manifests.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: name}
			needs.Wants = append(needs.Wants, manifests.Want{Ref: ref})
		}
		p := &preview{snapshot: &snapshot{env: &config.Environment{Namespaces: []string{"a"}, ConfigMap: configMap}}}
		check, err := p.judgeManifests(t.Context(), needs)
		testkit.NoError(t, err)
		var got string
		for _, f := range check.findings {
			got += fmt.Sprintf("%s %v; ", f.Severity, f.Objects)
		}
		testkit.Equal(t, "the findings", got, want)
	}
}
