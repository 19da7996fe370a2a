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

// install saves the listing of an environment that runs a release. The demo has no cluster, only such listings.
func (w *World) install(environment string, release matrix.Matrix) error {
	components := map[string]matrix.Component{}
	for _, c := range release.Components {
		components[c.Name] = c
	}
	functions := template.FuncMap{
		"workloads": func() []workload { return fleet },
		"spec":      func(of workload) string { return of.podSpec(components) },
	}
	listing, err := template.New("").Funcs(functions).Parse(string(w.sample("listing.yaml")))
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := listing.Execute(&text, components); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.dir, environment+".yaml"), text.Bytes(), 0o600)
}

// podSpec returns the workload's containers, in YAML.
func (w workload) podSpec(components map[string]matrix.Component) string {
	const (
		sidecar = `{name: %s, image: %q, args: [--leader-elect], resources: {requests: {memory: 512Mi}}}`
		server  = `{name: server, image: "example.test/%s:1", resources: {requests: {%s}}}`
	)
	var containers []string
	for name := range strings.FieldsSeq(w.components) {
		containers = append(containers, fmt.Sprintf(sidecar, name, components[name].Reference(matrix.PinAuto)))
	}
	if w.requests != "" {
		containers = append(containers, fmt.Sprintf(server, w.Name, w.requests))
	}
	return "{containers: [" + strings.Join(containers, ", ") + "]}"
}
