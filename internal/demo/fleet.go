package demo

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/holdfast-release/holdfast/internal/matrix"
)

// workload is a Deployment of the sample fleet.
type workload struct {
	Name       string
	Replicas   int
	components string
	// requests are those of the model server, beside the sidecars.
	requests string
}

var fleet = []workload{
	{"controller", 1, "controller", ""},
	{"mlserver", 2, "mesh adapter proxy", "memory: 1Gi"},
	{"openvino", 2, "mesh adapter proxy", "memory: 1Gi"},
	{"torchserve", 2, "mesh adapter proxy", "memory: 2Gi"},
	{"custom", 2, "mesh proxy", "memory: 1Gi"},
	{"triton", 2, "mesh adapter proxy", "memory: 2Gi, nvidia.com/gpu: 1"},
	{"triton-large", 2, "mesh adapter proxy", "memory: 4608Mi, nvidia.com/gpu: 1"},
}

// install saves the listing of an environment that runs a release. The demo has no cluster, so its environments are such listings.
func (w *World) install(environment string, release matrix.Matrix) error {
	components := map[string]matrix.Component{}
	for _, c := range release.Components {
		components[c.Name] = c
	}
	spec := func(of workload) string {
		var containers []string
		for name := range strings.FieldsSeq(of.components) {
			containers = append(containers, fmt.Sprintf(`{name: %s, image: %q, args: [--leader-elect], resources: {requests: {memory: 512Mi}}}`, name, components[name].Reference(matrix.PinAuto)))
		}
		if of.requests != "" {
			containers = append(containers, fmt.Sprintf(`{name: server, image: "example.test/%s:1", resources: {requests: {%s}}}`, of.Name, of.requests))
		}
		return "{containers: [" + strings.Join(containers, ", ") + "]}"
	}
	listing, err := template.New("").Funcs(template.FuncMap{"workloads": func() []workload { return fleet }, "spec": spec}).Parse(string(w.sample("listing.yaml")))
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := listing.Execute(&text, components); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.dir, environment+".yaml"), text.Bytes(), 0o600)
}
