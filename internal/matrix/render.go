package matrix

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Formats are the names that Render takes.
var Formats = []string{"text", "json", "yaml", "modelmesh", "kustomize", "helm", "env", "markdown"}

// MediaType returns the content type of a format.
func MediaType(format string) string {
	switch format {
	case "json":
		return "application/json"
	case "text", "env":
		return "text/plain; charset=utf-8"
	case "markdown":
		return "text/markdown; charset=utf-8"
	}
	return "application/yaml"
}

// Render writes a matrix in one of the Formats.
func Render(m Matrix, format string, pin Pin) ([]byte, error) {
	switch format {
	case "json":
		text, err := json.MarshalIndent(m, "", "  ")
		return append(text, '\n'), err
	case "yaml":
		return encodeYAML(m)
	case "modelmesh":
		return modelMesh(m, pin)
	case "kustomize":
		return kustomize(m, pin)
	case "helm":
		return helm(m, pin)
	case "env":
		return env(m, pin), nil
	case "markdown":
		return markdown(m), nil
	case "text":
		return table(m)
	}
	return nil, fault.Invalid.Errorf("there is no format %q: choose one of %s", format, strings.Join(Formats, ", "))
}

func encodeYAML(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// byName orders the components, so that reordering the configuration changes no consumer.
func byName(m Matrix) []Component {
	return slices.SortedFunc(slices.Values(m.Components), func(a, b Component) int { return cmp.Compare(a.Name, b.Name) })
}

// mapping builds YAML in the order in which it is written.
type mapping struct{ *yaml.Node }

func newMapping() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

func (m mapping) add(key string, value *yaml.Node) *yaml.Node {
	m.Content = append(m.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	return value
}

func (m mapping) set(key, value string) *yaml.Node {
	return m.add(key, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value})
}

// setTag quotes the tag, as ModelMesh would read 1.10 as 1.1, and notes the digest beside it.
func (m mapping) setTag(key string, c Component) {
	tag := m.set(key, c.WrittenTag())
	tag.Style, tag.LineComment = yaml.DoubleQuotedStyle, c.Digest
}

// at returns the mapping at a dotted path, made if need be.
func (m mapping) at(path string) mapping {
	for key := range strings.SplitSeq(path, ".") {
		if i := slices.IndexFunc(m.Content, func(n *yaml.Node) bool { return n.Value == key }); i >= 0 && i%2 == 0 {
			m = mapping{m.Content[i+1]}
		} else {
			m = mapping{m.add(key, newMapping().Node)}
		}
	}
	return m
}

// modelMesh holds no version, date or commit: nothing in it may change while the digests do not.
func modelMesh(m Matrix, pin Pin) ([]byte, error) {
	settings := newMapping()
	for _, c := range byName(m) {
		if c.ConfigKey == "" {
			continue
		}
		image := settings.at(c.ConfigKey)
		if image.set("name", c.Image); c.ByDigest(pin) {
			image.set("digest", c.Digest)
		} else {
			image.setTag("tag", c)
		}
	}
	if len(settings.Content) == 0 {
		return nil, fault.Invalid.Errorf("no component of %s has a configKey: give each sidecar its place in the controller's configuration, such as \"configKey: restProxy.image\"", m.Project)
	}
	text, err := encodeYAML(settings.Node)
	if err != nil {
		return nil, err
	}
	configMap := newMapping()
	configMap.set("apiVersion", "v1")
	configMap.set("kind", "ConfigMap")
	configMap.at("metadata").set("name", "model-serving-config")
	configMap.at("data").set("config.yaml", string(text)).Style = yaml.LiteralStyle
	return encodeYAML(configMap.Node)
}

func kustomize(m Matrix, pin Pin) ([]byte, error) {
	root := newMapping()
	images := root.add("images", &yaml.Node{Kind: yaml.SequenceNode})
	for _, c := range byName(m) {
		image := newMapping()
		if image.set("name", c.Image); c.ByDigest(pin) {
			image.set("digest", c.Digest)
		} else {
			image.setTag("newTag", c)
		}
		images.Content = append(images.Content, image.Node)
	}
	return encodeYAML(root.Node)
}

func helm(m Matrix, pin Pin) ([]byte, error) {
	values := newMapping()
	for _, c := range byName(m) {
		image := values.at(cmp.Or(c.ConfigKey, strings.ReplaceAll(c.Name, ".", "-")+".image"))
		image.set("repository", c.Image)
		if c.ByDigest(pin) {
			image.set("tag", c.WrittenTag()).Style = yaml.DoubleQuotedStyle
			image.set("digest", c.Digest)
		} else {
			image.setTag("tag", c)
		}
	}
	return encodeYAML(values.Node)
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]`)

// env needs no quotes: names, tags and digests hold nothing that a shell treats specially.
func env(m Matrix, pin Pin) []byte {
	var out bytes.Buffer
	for _, c := range byName(m) {
		name := notInVariable.ReplaceAllString(strings.ToUpper(c.Name), "_")
		if name[0] <= '9' {
			name = "_" + name
		}
		fmt.Fprintf(&out, "%[1]s_IMAGE=%[2]s\n%[1]s_TAG=%[3]s\n%[1]s_DIGEST=%[4]s\n", name, c.Reference(pin), c.WrittenTag(), c.Digest)
	}
	return out.Bytes()
}

func markdown(m Matrix) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "## %s %s\n\n| Component | Image | Tag | Digest | Commit |\n|---|---|---|---|---|\n", m.Project, m.Version)
	for _, c := range m.Components {
		fmt.Fprintf(&out, "| %s | `%s` | `%s` | `%s` | `%.12s` |\n", c.Name, c.Image, c.Tag, c.Digest, c.Commit)
	}
	return out.Bytes()
}

func table(m Matrix) ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s %s\n\n", m.Project, m.Version)
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "COMPONENT\tIMAGE\tTAG\tCOMMIT\tDIGEST")
	for _, c := range m.Components {
		fmt.Fprintf(columns, "%s\t%s\t%s\t%.10s\t%s\n", c.Name, c.Image, c.Tag, c.Commit, c.Digest)
	}
	err := columns.Flush()
	return out.Bytes(), err
}
