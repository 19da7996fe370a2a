package manifests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestDroppingAKnownDefault(t *testing.T) {
	for name, c := range map[string]struct{ old, wanted, fault string }{
		"the same port": {
			service("spec: {ports: [{port: 443, targetPort: 443}]}"), service("spec: {ports: [{port: 443}]}"), "",
		},
		"another port": {
			service("spec: {ports: [{port: 443, targetPort: 8443}]}"), service("spec: {ports: [{port: 443}]}"),
			"still has the earlier spec.ports[0].targetPort",
		},
		"ingress": {policy("spec: {ingress: [{}], policyTypes: [Ingress]}"), policy("spec: {ingress: [{}]}"), ""},
		"egress": {
			policy("spec: {egress: [{}], policyTypes: [Ingress, Egress]}"), policy("spec: {egress: [{}]}"), "",
		},
		"all egress denied": {
			policy("spec: {ingress: [{}], policyTypes: [Ingress, Egress]}"), policy("spec: {ingress: [{}]}"),
			"still has the earlier spec.policyTypes",
		},
		"a message's file": {deployment("tty: true, terminationMessagePolicy: File"), deployment("tty: true"), ""},
	} {
		testkit.Equal(t, name, faultOf(t, c.old, c.wanted, c.old), c.fault)
		changes := Compare("c", "v1", setOf(t, c.old), setOf(t, c.wanted)).Changes
		testkit.Equal(t, name+" is a change", len(changes) > 0, c.fault != "")
	}
}

func TestDroppingADefaultThatOnlyTheClusterKnows(t *testing.T) {
	const (
		stale      = "still has the earlier spec.keys[a].size"
		item       = `{f:spec: {f:keys: {'k:{"name":"a"}': {.: {}, f:name: {}, f:use: {}%s}}}%s}`
		size       = ", f:size: {}"
		annotation = ", f:metadata: {f:annotations: {f:" + lastApplied + ": {}}}"
	)
	old := certificate("spec: {keys: [{name: a, use: sign, size: 2048}]}")
	wanted := certificate("spec: {keys: [{name: a, use: sign}]}")
	entry := func(operation, more, metadata string) string {
		return fmt.Sprintf("{operation: %s, fieldsV1: %s}", operation, fmt.Sprintf(item, more, metadata))
	}
	sent := func(more string) string {
		return fmt.Sprintf(`%s: '{"spec": {"keys": [{"name": "a", "use": "sign"%s}]}}'`, lastApplied, more)
	}
	for name, c := range map[string]struct{ managers, annotations, fault string }{
		"the new, server-side": {entry("Apply", "", ""), "", ""},
		"the old, server-side": {entry("Apply", size, ""), "", stale},
		"the new, client-side": {entry("Update", size, annotation), sent(""), ""},
		"the old, client-side": {entry("Update", size, annotation), sent(`, "size": 2048`), stale},
		"kept by its creator":  {entry("Update", "", annotation) + ", " + entry("Update", size, ""), sent(""), stale},
		"in an atomic list":    {"{operation: Apply, fieldsV1: {f:spec: {f:keys: {}}}}", "", stale},
		"never applied":        {entry("Update", "", ""), "", stale},
		"without a record":     {"", sent(""), stale},
	} {
		metadata := fmt.Sprintf("{name: x, managedFields: [%s], annotations: {%s}}", c.managers, c.annotations)
		testkit.Equal(t, name, faultOf(t, strings.Replace(old, "{name: x}", metadata, 1), wanted, old), c.fault)
	}
}

func TestDroppingAClusterIP(t *testing.T) {
	const applied = "{name: x, managedFields: [{operation: Apply, fieldsV1: {f:spec: {f:selector: {}}}}]}"
	withIP := func(address string) string { return service("spec: {selector: {a: b}, clusterIP: " + address + "}") }
	for name, c := range map[string]struct{ old, live, fault string }{
		"still headless":  {"None", "None", "is still headless, so it must be deleted and made again"},
		"made again":      {"None", "10.0.0.1", ""},
		"a fixed address": {"10.0.0.1", "10.0.0.1", ""},
	} {
		live := strings.Replace(withIP(c.live), "{name: x}", applied, 1)
		testkit.Equal(t, name, faultOf(t, live, service("spec: {selector: {a: b}}"), withIP(c.old)), c.fault)
	}
}
