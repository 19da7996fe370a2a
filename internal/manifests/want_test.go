package manifests

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/holdfast-release/holdfast/internal/kuberef"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func kindOf(apiVersion, kind string) func(body string) string {
	return func(body string) string {
		return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: x}\n%s\n", apiVersion, kind, body)
	}
}

var (
	clusterRole = kindOf("rbac.authorization.k8s.io/v1", "ClusterRole")
	service     = kindOf("v1", "Service")
	secret      = kindOf("v1", "Secret")
	policy      = kindOf("networking.k8s.io/v1", "NetworkPolicy")
	certificate = kindOf("cert-manager.io/v1", "Certificate")
)

// role has a rule for each "resources: verbs".
func role(rules ...string) string {
	text := "rules:"
	for _, rule := range rules {
		resources, verbs, _ := strings.Cut(rule, ":")
		text += fmt.Sprintf("\n- {apiGroups: [''], resources: [%s], verbs: [%s]}", resources, verbs)
	}
	return clusterRole(text)
}

// binding has a subject for each "name" or "name, namespace: n".
func binding(role string, accounts ...string) string {
	text := "roleRef: {kind: ClusterRole, name: " + role + "}\nsubjects:"
	for _, account := range accounts {
		text += "\n- {kind: ServiceAccount, name: " + account + "}"
	}
	return kindOf("rbac.authorization.k8s.io/v1", "ClusterRoleBinding")(text)
}

func crd(properties string, more ...string) string {
	return kindOf("apiextensions.k8s.io/v1", crdKind)(fmt.Sprintf(`
status: {conditions: [{type: Established, status: "True"}]}
spec:
  names: {kind: X, plural: xs}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%s}}}}
  %s`, properties, strings.Join(more, "\n  ")))
}

func webhook(service, more string) string {
	return kindOf("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration")(
		fmt.Sprintf("webhooks: [{name: a.b.c, clientConfig: {caBundle: Cg==, service: {%s}}, %s}]", service, more))
}

func deployment(container string) string {
	return kindOf("apps/v1", "Deployment")(
		fmt.Sprintf("spec: {selector: {}, template: {spec: {containers: [{name: manager, %s}]}}}", container))
}

// faultOf judges a live object in the namespace "prod", on the way from some earlier manifests to one.
func faultOf(t *testing.T, live, wanted string, earlier ...string) string {
	t.Helper()
	move := Move{To: setOf(t, wanted)}
	for _, text := range earlier {
		move.Others = append(move.Others, setOf(t, text))
	}
	// A rollout judges by what it has stored.
	wants, _ := move.Wants()
	var stored []Want
	testkit.NoError(t, convert(wants, &stored))
	content, err := yaml.YAMLToJSON([]byte(live))
	testkit.NoError(t, err)
	for _, lack := range Judge(stored, []Sighting{{Copies: []Copy{{JSON: content}}}}, []string{"prod"}) {
		return lack.Reason
	}
	return ""
}

func TestSpellingIsNoChange(t *testing.T) {
	for name, pair := range map[string][2]string{
		"rules regrouped":    {role("pods, secrets: get, list"), role("secrets: list, get", "pods: get", "pods: list")},
		"a needless rule":    {role("pods: '*'"), role("pods: '*'", "pods: get")},
		"labels":             {account("a"), account("a") + "  labels: {version: v2}\n  annotations: {by: gen}"},
		"required reordered": {crd("a: {required: [p, q]}"), crd("a: {required: [q, p], nullable: false}")},
		"a CRD's defaults":   {crd(""), crd("", "preserveUnknownFields: false", "conversion: {strategy: None}")},
		"a default spelt":    {webhook("name: s", ""), webhook("name: s, port: 443", "failurePolicy: Fail")},
		"an image":           {deployment("image: a:v1"), deployment("image: a:v2")},
		"a quantity": {
			deployment("resources: {limits: {cpu: 0.5}}"), deployment("resources: {limits: {cpu: 500m}}"),
		},
		"ports reordered": {
			service("spec: {ports: [{port: 1}, {port: 2}]}"), service("spec: {ports: [{port: 2}, {port: 1}]}"),
		},
		"stringData": {secret("stringData: {k: v}"), secret("data: {k: dg==}")},
	} {
		testkit.Equal(t, name, Compare("c", "v1", setOf(t, pair[0]), setOf(t, pair[1])).Summary(), "no change since v1")
	}
}

// Each pair is a change, in either direction, and a cluster passes only with the side that is wanted.
func TestTheOldObjectNeverPasses(t *testing.T) {
	const hookRules = "rules: [{operations: [%s], resources: [pods]}%s]"
	aggregated := strings.Replace(role("pods: get"), "name: x", "name: x, labels: {a.io/aggregate-to-view: 'true'}", 1)
	for name, pair := range map[string][2]string{
		"a verb":                {role("pods: get"), role("pods: get, list")},
		"a wildcard":            {role("pods: get"), role("'*': get")},
		"a rule":                {role("pods: get"), role("pods: get", "secrets: get")},
		"aggregation":           {role("pods: get"), aggregated},
		"a subject":             {binding("r", "a"), binding("r", "a", "b")},
		"a subject's namespace": {binding("r", "a, namespace: prod"), binding("r", "a, namespace: other")},
		"one more namespace": {
			binding("r", "a, namespace: prod"), binding("r", "a, namespace: prod", "a, namespace: other"),
		},
		"the bound role":      {binding("r", "a"), binding("s", "a")},
		"a property":          {crd("a: {type: string}"), crd("a: {type: string}, b: {type: string}")},
		"a keyword as a name": {crd(""), crd("nullable: {}")},
		"a bound of zero":     {crd("a: {type: integer}"), crd("a: {type: integer, minimum: 0}")},
		"a default of false":  {crd("a: {type: boolean}"), crd("a: {type: boolean, default: false}")},
		"a version":           {crd(""), crd("", "- {name: v2, served: true}")},
		"a served version":    {crd("", "- {name: v2}"), crd("", "- {name: v2, served: true}")},
		"a failure policy":    {webhook("name: s", ""), webhook("name: s", "failurePolicy: Ignore")},
		"a webhook's service": {webhook("name: s", ""), webhook("name: t", "")},
		"a webhook's path":    {webhook("name: s, path: /a", ""), webhook("name: s, path: /b", "")},
		"a selector":          {webhook("name: s", ""), webhook("name: s", "objectSelector: {matchLabels: {a: b}}")},
		"an operation": {
			webhook("name: s", fmt.Sprintf(hookRules, "CREATE", "")),
			webhook("name: s", fmt.Sprintf(hookRules, "CREATE, UPDATE", "")),
		},
		"a webhook's rule": {
			webhook("name: s", fmt.Sprintf(hookRules, "CREATE", "")),
			webhook("name: s", fmt.Sprintf(hookRules, "CREATE", ", {resources: [secrets]}")),
		},
		"an explicit false": {account("a"), account("a") + "automountServiceAccountToken: false"},
		"all pods":          {policy("spec: {podSelector: {}}"), policy("spec: {podSelector: {matchLabels: {a: b}}}")},
		"allowing all":      {policy("spec: {podSelector: {}}"), policy("spec: {podSelector: {}, ingress: [{}]}")},
		"a variable":        {deployment("env: [{name: A}]"), deployment("env: [{name: A}, {name: B, value: b}]")},
		"arguments' order":  {deployment("args: [a, b]"), deployment("args: [b, a]")},
		"a secret's value":  {secret("data: {k: YQ==}"), secret("data: {k: Yg==}")},
		"a custom field":    {certificate("spec: {a: 1}"), certificate("spec: {a: 1, isCA: false}")},
	} {
		for _, way := range [][2]string{pair, {pair[1], pair[0]}} {
			old := way[0]
			wanted := way[1]
			testkit.Equal(t, name, Compare("c", "v1", setOf(t, old), setOf(t, wanted)).Summary(), "1 changed since v1")
			testkit.Equal(t, name+", with the new", faultOf(t, wanted, wanted, old), "")
			if faultOf(t, old, wanted, old) == "" {
				t.Errorf("%s: the old object passes for\n%s", name, wanted)
			}
		}
	}
}

func TestWhatAnInstallDoes(t *testing.T) {
	for name, c := range map[string]struct{ wanted, live, fault string }{
		"wider rules": {role("pods: get", "secrets: list"), role("nodes: get", "'*': list, get"), ""},
		"fewer rules": {role("pods: get, list"), role("pods: get"), "does not grant list pods"},
		"aggregated rules": {
			clusterRole("aggregationRule: {}\nrules: []"), role("pods: get") + "aggregationRule: {}", "",
		},
		"a prefix and a namespace": {
			binding("r", "a, namespace: system"), binding("shop-r", "shop-a, namespace: prod", "admin"), "",
		},
		"bound only elsewhere": {
			binding("r", "a, namespace: system"), binding("r", "a, namespace: system", "a, namespace: dev"),
			"has subjects[a].ServiceAccount only outside the install's namespaces",
		},
		"bound for two installs": {
			binding("r", "a, namespace: $(NS)"), binding("r", "a, namespace: dev", "a, namespace: prod"), "",
		},
		"a namespace moved": {binding("r", "a, namespace: kserve"), binding("r", "a, namespace: prod"), ""},
		"another namespace": {
			binding("r", "a, namespace: kserve"), binding("r", "a, namespace: dev"),
			"differs at subjects[a].ServiceAccount",
		},
		"a binding applied raw": {
			binding("r", "a, namespace: system"), binding("r", "a, namespace: system"),
			"still has a placeholder at subjects[a].ServiceAccount",
		},
		"bound in both": {
			binding("r", "a, namespace: system"), binding("r", "a, namespace: system", "a, namespace: prod"), "",
		},
		"bound where the binding is": {binding("r", "a, namespace: system"), binding("r", "a"), ""},
		"a webhook applied raw": {
			webhook("name: s, namespace: system", ""), webhook("name: s, namespace: system", ""),
			"still has a placeholder at webhooks[a.b.c].clientConfig.service.namespace",
		},
		"a certificate applied raw": {
			certificate("spec: {dnsNames: [$(NAME).svc]}"), certificate("spec: {dnsNames: [$(NAME).svc]}"),
			"still has a placeholder at spec.dnsNames",
		},
		"a container's own variable": {deployment("args: [$(POD)]"), deployment("args: [$(POD)]"), ""},
		"another prefix":             {binding("r", "a"), binding("other-r", "a"), "differs at roleRef.name"},
		"a webhook's defaults": {
			webhook("name: $(service), namespace: system", "rules: [{resources: [b, a]}, {resources: [c]}]"),
			webhook("name: hooks, namespace: prod, port: 443",
				"timeoutSeconds: 10, rules: [{resources: [c], scope: '*'}, {resources: [a, b], scope: '*'}]"),
			"",
		},
		"conversion patched in": {crd(""), crd("", "conversion: {strategy: Webhook}"), ""},
		"not established":       {crd(""), strings.Replace(crd(""), "True", "False", 1), "is not established"},
		"another schema":        {crd("a: {}"), crd("b: {}"), "differs at spec.versions[v1].schema"},
		"a service's defaults": {
			service("spec: {selector: {a: b}, ports: [{port: 1}], publishNotReadyAddresses: false}"),
			service("spec: {selector: {a: b, c: d}, ports: [{port: 1, targetPort: 1, protocol: TCP}]}"),
			"",
		},
		"a generated name": {
			deployment("envFrom: [{configMapRef: {name: c}}]"),
			deployment("envFrom: [{configMapRef: {name: shop-c-7h2k9m4t5b}}]"),
			"",
		},
		"variables": {
			certificate("spec: {dnsNames: [$(NAME).SERVICE_NAMESPACE.svc]}"),
			certificate("spec: {dnsNames: [a.b.svc]}"),
			"",
		},
		"being deleted": {account("a"), account("a") + "  deletionTimestamp: now", "is being deleted"},
	} {
		testkit.Equal(t, name, faultOf(t, c.live, c.wanted), c.fault)
	}
	testkit.Equal(t, "a wildcard, after a revocation",
		faultOf(t, role("'*': '*'"), role("pods: get"), role("pods: get, delete")), "")
}

func TestEveryCopyMustBeRight(t *testing.T) {
	wants, _ := Move{To: setOf(t, service("spec: {type: NodePort}"))}.Wants()
	right := Copy{"a", []byte(`{"spec": {"type": "NodePort"}}`)}
	wrong := Copy{"b", []byte(`{"spec": {"type": "ClusterIP"}}`)}
	for want, seen := range map[string]Sighting{
		"info The cluster has the install manifests that v2 brings. [Service shop-x]":         {Copies: []Copy{right}},
		"error The cluster lacks install manifests that v2 brings. [Service shop-x (absent)]": {},

		"[Service shop-x (differs at spec.type in b)]":             {Copies: []Copy{right, wrong}},
		"[Service shop-x (the cluster serves no such kind in v1)]": {Unserved: true},
		"error Holdfast may not read install manifests that v2 brings. [Service shop-x (may not be read)]": {
			Copies: []Copy{right}, Forbidden: true,
		},
	} {
		f := Expectation{Version: "v2", Wants: wants}.Finding(Judge(wants, []Sighting{seen}, nil))
		if got := fmt.Sprintf("%s %s %v", f.Severity, f.Message, f.Objects); !strings.HasSuffix(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestWhereAnObjectIsLookedFor(t *testing.T) {
	for want, w := range map[string]Want{
		"[a b] ":            {},
		"[b] ":              {Ref: Ref{Namespace: "b"}},
		"[a b] kube-system": {Ref: Ref{Namespace: "kube-system"}},
		"[own] ":            {Ref: Ref{Namespace: "b"}, InstalledIn: "own"},
	} {
		likely, fallback := w.Namespaces([]string{"a", "b"})
		testkit.Equal(t, "the namespaces", fmt.Sprint(likely, " ", fallback), want)
	}
}

func TestWhichObjectIsTheEnvironmentsConfigMap(t *testing.T) {
	ref := func(kind, namespace, name string) Ref {
		return Ref{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name}
	}
	for name, c := range map[string]struct {
		want Want
		is   bool
	}{
		"without a namespace":  {Want{Ref: ref("ConfigMap", "", "shop-settings")}, true},
		"before its rendering": {Want{Ref: ref("ConfigMap", "system", "settings"), NamePrefix: "shop-"}, true},
		"another name":         {Want{Ref: ref("ConfigMap", "a", "settings")}, false},
		"another kind":         {Want{Ref: ref("Secret", "a", "shop-settings")}, false},
		"another namespace":    {Want{Ref: ref("ConfigMap", "b", "shop-settings")}, false},
		"installed elsewhere":  {Want{Ref: ref("ConfigMap", "", "shop-settings"), InstalledIn: "c"}, false},
	} {
		is := c.want.IsConfigMap(kuberef.Ref{Namespace: "a", Name: "shop-settings"}, []string{"a", "b"})
		testkit.Equal(t, name, is, c.is)
	}
}

func TestAMoveWantsWhatDiffersFromAnyReleaseThatMayRun(t *testing.T) {
	to := setOf(t, account("a")+"---\n"+account("b"))
	older := setOf(t, account("a")+"---\n"+account("gone"))
	for want, from := range map[string][]Set{
		"[] 2 []": {to},
		"[ServiceAccount shop-b] 1 [ServiceAccount gone]":    {to, older},
		"[ServiceAccount shop-a ServiceAccount shop-b] 0 []": nil,
	} {
		move := Move{To: to, From: from}
		differing, same := move.Wants()
		got := fmt.Sprint(Expectation{Wants: differing}.Names(), len(same), move.Removed())
		testkit.Equal(t, "the wants", got, want)
	}
}

func TestAWantIsSmallAndHasNoSecret(t *testing.T) {
	large := crd("a: {description: " + strings.Repeat("x", 100_000) + "}")
	wants, _ := Move{To: setOf(t, large+"---\n"+secret("data: {k: c2VjcmV0}"))}.Wants()
	stored, err := json.Marshal(wants)
	testkit.NoError(t, err)
	if len(wants) != 2 || len(stored) > 1000 || strings.Contains(string(stored), "c2VjcmV0") {
		t.Errorf("stored as %.2000s", stored)
	}
}

func TestANamespaceMayBeCalledSystem(t *testing.T) {
	manifest := binding("r", "a, namespace: system")
	wants, _ := Move{To: setOf(t, manifest)}.Wants()
	content, err := yaml.YAMLToJSON([]byte(manifest))
	testkit.NoError(t, err)
	testkit.Equal(t, "the fault", wants[0].fault(content, []string{"system"}), "")
}
