package manifests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// facts are an object's values, as JSON, by their paths: webhooks[pods.example.com].rules[0].operations.
// An item is known by its name if it has one. A list of plain values is one fact.
type facts map[string]string

const (
	emptyMapping = "{}"
	// lengthSuffix marks the length of a list whose items have no names, where one more would change the meaning.
	lengthSuffix = ".length"
)

var item = regexp.MustCompile(`\[[^\]]*\]`)

func encode(value any) string {
	text, _ := json.Marshal(value) // It was decoded from JSON.
	return string(text)
}

// has reports whether there is anything at or under a path.
func (f facts) has(path string) bool {
	for other := range f {
		rest, isUnder := strings.CutPrefix(other, path)
		if isUnder && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return true
		}
	}
	return false
}

// unorderedLists are the fields of built-in kinds whose order means nothing.
var unorderedLists = []string{
	"apiGroups", "apiVersions", "categories", "operations", "policyTypes", "ports", "resources", "rules", "shortNames",
}

type flattener struct {
	facts     facts
	isBuiltIn bool
}

func (f flattener) mapping(path string, mapping document) {
	before := len(f.facts)
	for key, value := range mapping {
		// A certificate is injected, and an image is the rollout's to write.
		isImage := key == "image" && strings.HasSuffix(strings.ToLower(item.ReplaceAllString(path, "")), "containers")
		if key != "caBundle" && !isImage {
			f.value(strings.TrimPrefix(path+"."+key, "."), key, value)
		}
	}
	if len(f.facts) == before && path != "" {
		f.facts[path] = emptyMapping
	}
}

func (f flattener) value(path, key string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		f.mapping(path, value)
	case []any:
		f.list(path, key, value)
	default:
		f.facts[path] = encode(value)
	}
}

func (f flattener) list(path, key string, list []any) {
	if len(list) == 0 {
		return
	}
	if f.isBuiltIn && slices.Contains(unorderedLists, key) {
		slices.SortStableFunc(list, func(a, b any) int { return cmp.Compare(sortKey(a), sortKey(b)) })
	}
	if _, hasMappings := list[0].(map[string]any); !hasMappings {
		f.facts[path] = encode(list)
		return
	}
	if named := byName(list); len(named) == len(list) && key != "initContainers" {
		for name, mapping := range named {
			f.mapping(path+"["+name+"]", mapping)
		}
		return
	}
	f.facts[path+lengthSuffix] = encode(len(list))
	for i, value := range list {
		f.value(fmt.Sprintf("%s[%d]", path, i), "", value)
	}
}

// byName returns the items that have names, each without it.
func byName(list []any) map[string]document {
	named := map[string]document{}
	for _, value := range list {
		mapping, _ := value.(map[string]any)
		if name := document(mapping).text("name"); name != "" {
			named[name] = maps.Clone(mapping)
			delete(named[name], "name")
		}
	}
	return named
}

// sortKey goes by fields that the API server never fills in, so that a live list sorts as its manifest does.
func sortKey(value any) string {
	mapping, isMapping := value.(map[string]any)
	if !isMapping {
		return encode(value)
	}
	var parts []string
	for _, key := range []string{"port", "containerPort", "apiGroups", "apiVersions", "resources", "operations"} {
		list, isList := mapping[key].([]any)
		if !isList {
			list = []any{mapping[key]}
		}
		from := len(parts)
		for _, part := range list {
			parts = append(parts, encode(part))
		}
		slices.Sort(parts[from:])
	}
	return strings.Join(parts, " ") + cmp.Or(document(mapping).text("protocol"), "TCP")
}
