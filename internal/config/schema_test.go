package config

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestSchemaIsCommitted(t *testing.T) {
	text, err := Schema()
	testkit.NoError(t, err)
	testkit.Golden(t, "../../../deploy/holdfast.schema.json", string(text))
}

func TestHintsNameRealKeys(t *testing.T) {
	keys := map[string]bool{}
	var walk func(reflect.Type)
	walk = func(holder reflect.Type) {
		switch holder.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			walk(holder.Elem())
		case reflect.Struct:
			for key, field := range fields(holder) {
				keys[holder.Name()+"."+key] = true
				walk(field)
			}
		}
	}
	walk(reflect.TypeFor[Config]())
	for key := range hints {
		if !keys[key] {
			t.Errorf("there is no key %s", key)
		}
	}
}

func TestSchemaAgreesWithParse(t *testing.T) {
	text, err := Schema()
	testkit.NoError(t, err)
	var schema jsonschema.Schema
	testkit.NoError(t, json.Unmarshal(text, &schema))
	resolved, err := schema.Resolve(nil)
	testkit.NoError(t, err)

	with := func(project, component string) string {
		return "projects: [{name: p, " + project + " components: [{name: a, repo: a, " + component + "}]}]"
	}
	files := map[string]bool{
		with(`approvals: "2", strict: "true", aliasUnchanged: false, lines: [{name: 0.12}],`, "image: org/a, include: "): true,
		with("environments: [{name: e, namespaces: [ns], soak: 1m30s, budget: {workloads: 2}}],", "image: org/a"):        true,
		with("", ""):                                       false,
		with("", "image: org/a, imgae: b"):                 false,
		with("", "image: org/a, publish: {via: pigeon}"):   false,
		with("", "image: org/a, publish: {timeout: soon}"): false,
		with("", "image: org/a, include: docs"):            false,
		with("approvals: many,", "image: org/a"):           false,
	}
	examples, _ := filepath.Glob("../../deploy/examples/*.yaml")
	if len(examples) == 0 {
		t.Fatal("there are no examples")
	}
	for _, example := range examples {
		files[testkit.ReadFile(t, example)] = true
	}
	for content, valid := range files {
		var document any
		testkit.NoError(t, yaml.Unmarshal([]byte(content), &document))
		_, parsed := Parse("holdfast.yaml", []byte(content))
		if validated := resolved.Validate(document); (validated == nil) != valid || (parsed == nil) != valid {
			t.Errorf("valid is %t for %s\nthe schema: %v\nParse: %v", valid, content, validated, parsed)
		}
	}
}
