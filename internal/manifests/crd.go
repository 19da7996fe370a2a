package manifests

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// reduceCRD leaves a CRD's spec as the API server stores it, with a digest for each schema, which can be a megabyte.
func reduceCRD(spec document) {
	if spec == nil {
		return
	}
	dropZeros(spec, "preserveUnknownFields")
	names := spec.mapping("names")
	kind := names.text("kind")
	if names != nil {
		names["listKind"] = cmp.Or(names.text("listKind"), kind+"List")
		names["singular"] = cmp.Or(names.text("singular"), strings.ToLower(kind))
	}
	for _, version := range spec.items("versions") {
		dropZeros(version, "deprecated")
		version["served"] = version["served"] == true
		version["storage"] = version["storage"] == true
		if len(version.mapping("subresources")) == 0 {
			delete(version, "subresources")
		}
		for _, column := range version.items("additionalPrinterColumns") {
			dropZeros(column, "priority", "description", "format")
		}
		if schema := version.mapping("schema", "openAPIV3Schema"); schema != nil {
			reduceSchema(schema)
			version["schema"] = digest(schema)
		}
	}
}

// The keywords of a schema that the API server keeps: those that it keeps even when they are zero, and the others.
var (
	zeroKeywords = []string{
		"additionalProperties", "default", "example", "items", "not", "multipleOf",
		"maximum", "maxItems", "maxLength", "maxProperties", "minimum", "minItems", "minLength", "minProperties",
	}
	otherKeywords = []string{
		"allOf", "anyOf", "oneOf", "description", "enum", "exclusiveMaximum", "exclusiveMinimum", "externalDocs",
		"format", "nullable", "pattern", "properties", "required", "title", "type", "uniqueItems",
	}
)

func reduceSchema(schema document) {
	maps.DeleteFunc(schema, func(keyword string, value any) bool {
		if slices.Contains(zeroKeywords, keyword) {
			return value == nil
		}
		return isZero(value) || !slices.Contains(otherKeywords, keyword) && !strings.HasPrefix(keyword, "x-kubernetes-")
	})
	if required, ok := schema["required"].([]any); ok {
		slices.SortFunc(required, func(a, b any) int { return cmp.Compare(encode(a), encode(b)) })
	}
	for _, rule := range schema.items("x-kubernetes-validations") {
		dropZeros(rule, "message", "messageExpression", "fieldPath")
	}
	inner := slices.Concat(schema.items("allOf"), schema.items("anyOf"), schema.items("oneOf"))
	inner = append(inner, schema.mapping("items"), schema.mapping("additionalProperties"), schema.mapping("not"))
	for name := range schema.mapping("properties") {
		inner = append(inner, schema.mapping("properties", name))
	}
	for _, part := range inner {
		if part != nil {
			reduceSchema(part)
		}
	}
}

func dropZeros(mapping document, keys ...string) {
	for _, key := range keys {
		if isZero(mapping[key]) {
			delete(mapping, key)
		}
	}
}

func isZero(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == false || value == "" || value == 0.0
}

// isEstablished reports whether the API server serves a live CRD.
func isEstablished(crd document) bool {
	return slices.ContainsFunc(crd.items("status", "conditions"), func(condition document) bool {
		return condition["type"] == "Established" && condition["status"] == "True"
	})
}
