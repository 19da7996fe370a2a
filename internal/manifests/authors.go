package manifests

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// authorship tells the fields of a live object that someone set from those that the cluster filled in.
//
// A server-side apply owns, in managedFields, only what it sent. Any other write also owns the defaults that it got,
// but a client-side apply keeps what it sent in an annotation. So only after other writes can a default seem set.
type authorship struct {
	// set is nil if the object does not tell.
	set []facts
}

// isFilledIn reports whether it is known that nobody set a path.
func (a authorship) isFilledIn(path string) bool {
	// The API server restores this one from its deprecated twin, so an earlier value outlives its owner.
	if a.set == nil || strings.Contains(path, ".serviceAccount") {
		return false
	}
	return !slices.ContainsFunc(a.set, func(set facts) bool { return set.has(path) })
}

// authorshipOf reads a live object, as JSON.
func authorshipOf(ref Ref, content []byte) authorship {
	var doc document
	// Their facts are not their fields as sent: a Secret's stringData, for one, is owned in place of its data.
	isRewritten := ref.Kind == "Secret" || ref.Kind == crdKind || ref.group() == rbacGroup
	if isRewritten || json.Unmarshal(content, &doc) != nil {
		return authorship{}
	}
	var sent document
	hasSent := json.Unmarshal([]byte(doc.text("metadata", "annotations", lastApplied)), &sent) == nil && sent != nil
	var owners []document
	var wasApplied bool
	for _, entry := range doc.items("metadata", "managedFields") {
		fields := entry.mapping("fieldsV1")
		isServerSide := entry["operation"] == "Apply"
		isClientSide := hasSent && !isServerSide && fields.at("f:metadata", "f:annotations", "f:"+lastApplied) != nil
		if !isClientSide {
			owners = append(owners, fields)
		}
		wasApplied = wasApplied || isServerSide || isClientSide
	}
	if !wasApplied {
		return authorship{}
	}
	delete(doc.mapping("metadata"), "managedFields") // The owners are parts of it.
	dropUnowned(map[string]any(doc), owners)
	written := []document{doc}
	if hasSent {
		written = append(written, asStored(ref, sent))
	}
	var a authorship
	for _, part := range written {
		o, err := meaningOf(ref, part)
		if err != nil {
			return authorship{}
		}
		a.set = append(a.set, o.facts)
	}
	return a
}

// dropUnowned removes from a value the fields that none of some FieldsV1 trees has. An empty tree owns all below it.
func dropUnowned(value any, owners []document) {
	if slices.ContainsFunc(owners, func(fields document) bool { return len(fields) == 0 }) {
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			below := subtrees(owners, func(name string) bool { return name == "f:"+key })
			if len(below) == 0 {
				delete(value, key)
				continue
			}
			dropUnowned(inner, below)
		}
	case []any:
		for _, inner := range value {
			mapping, _ := inner.(map[string]any)
			whole := maps.Clone(mapping)
			dropUnowned(inner, subtrees(owners, func(name string) bool { return isKeyOf(name, mapping) }))
			// These give an item its place among the facts.
			for _, key := range []string{"name", "port", "containerPort", "protocol"} {
				if kept, found := whole[key]; found {
					mapping[key] = kept
				}
			}
		}
	}
}

func subtrees(owners []document, matches func(name string) bool) (below []document) {
	for _, fields := range owners {
		for name := range fields {
			if matches(name) {
				below = append(below, fields.mapping(name))
			}
		}
	}
	return below
}

// isKeyOf reports whether a name in FieldsV1, such as k:{"port":443}, is that of a list's item.
func isKeyOf(name string, mapping map[string]any) bool {
	var key map[string]any
	if json.Unmarshal([]byte(strings.TrimPrefix(name, "k:")), &key) != nil {
		return false
	}
	for field, value := range key {
		if encode(mapping[field]) != encode(value) {
			return false
		}
	}
	return true
}
