package config

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

const secondComponent = "      - {name: controller, repo: ../controller, image: org/controller"

func TestManifestsAreTheLeadsByDefault(t *testing.T) {
	text := minimal + secondComponent + ", lead: true}\n    manifests: [{paths: [crd]}]"
	config, err := Parse("holdfast.yaml", []byte(text))
	testkit.NoError(t, err)
	project := config.Projects[0]
	testkit.Equal(t, "the lead's", project.ManifestsOf("controller")[0].Paths, []string{"crd"})
	testkit.Equal(t, "the other's", project.ManifestsOf(project.Components[0].Name), nil)
}

func TestManifestErrors(t *testing.T) {
	with := func(keys string) string { return minimal + "    manifests: [{" + keys + "}]\n" }
	refuses(t, map[string]string{
		with(""):                              "7: these manifests have no paths",
		with("paths: crd"):                    "7: paths must be a list",
		with("paths: ['[']"):                  `7: "[" is not a path or a glob`,
		with("paths: [../crd]"):               `7: "../crd" is outside the repository`,
		with("paths: ['!a']"):                 `7: "!a" starts with "!": put exceptions under exclude`,
		with("paths: [a], exclude: [a]"):      `7: "a" is also under exclude`,
		with("paths: [a], component: nobody"): `7: there is no component "nobody"`,
		with("paths: [a], ignore: [secrets]"): `7: "secrets" names no objects`,
		with("paths: [a], namespace: A_"):     `7: "A_" cannot name a namespace`,
		with("paths: [a], namePrefix: '-'"):   `7: "-" cannot start a name`,

		minimal + secondComponent + "}\n    manifests: [{paths: [a]}]": "8: the project has no lead",
	})
}
