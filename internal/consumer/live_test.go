package consumer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestLiveReferencesGoThereAndBack(t *testing.T) {
	components := []matrix.Component{{Name: "mesh", Image: "org/mesh", ConfigKey: "modelMeshImage"}, {Name: "agent", Image: "kserve/agent"}}
	data := map[string]string{
		SettingsKey: "# Ours.\nmodelmeshimage:\n  name: mirror.example/org/mesh\n  tag: \"1.10\" # Why.\nother: 1\n",
		"agent":     "{\n  \"image\" : \"kserve/agent:v1\",\n  \"cpu\": \"1\"\n}",
		"logger":    `{"image": "kserve/agent:v1"}`,
		"_example":  `{"image": "kserve/agent:latest"}`,
		"broken":    "{ not: [json",
	}
	read := func(data map[string]string) string {
		found, err := References(components, data)
		testkit.NoError(t, err)
		return fmt.Sprint(found)
	}
	testkit.Equal(t, "before", read(data), "map[agent:[kserve/agent:v1] mesh:[mirror.example/org/mesh:1.10]]")
	digest := "@sha256:" + strings.Repeat("a", 64)
	there, err := SetReferences(components, data, map[string]string{"mesh": "org/moved" + digest, "agent": "kserve/agent" + digest})
	testkit.NoError(t, err)
	testkit.Equal(t, "after", read(there), "map[agent:[kserve/agent"+digest+"] mesh:[org/moved"+digest+"]]")
	back, err := SetReferences(components, there, map[string]string{"mesh": "mirror.example/org/mesh:1.10", "agent": "kserve/agent:v1"})
	testkit.NoError(t, err)
	testkit.Equal(t, "back", back, data)

	if _, err := References(components, map[string]string{SettingsKey: "a: ["}); err == nil || !strings.Contains(err.Error(), "config.yaml is not valid YAML") {
		t.Errorf("broken settings gave %v", err)
	}
}

func TestPinReference(t *testing.T) {
	c := matrix.Component{Image: "org/app", Tag: "v2", Digest: "sha256:2", FormerImages: []string{"org/old"}}
	for before, want := range map[string]string{
		"org/app":                  "org/app@sha256:2",
		"org/app:v1":               "org/app@sha256:2",
		"org/app:v2":               "org/app:v2",
		"org/app:v1@sha256:2":      "org/app:v1@sha256:2",
		"org/app:v2@sha256:1":      "org/app:v2@sha256:2",
		"org/app:v1@sha256:1":      "org/app:v2@sha256:2",
		"mirror:5000/org/app:v1":   "mirror:5000/org/app@sha256:2",
		"docker.io/org/app@sha256": "docker.io/org/app@sha256:2",
		"org/old:v2":               "org/app@sha256:2",
	} {
		testkit.Equal(t, before, PinReference(c, before, false), want)
	}
	c.Lead = true
	testkit.Equal(t, "the lead", PinReference(c, "org/app:v1", false), "org/app:v2")
	testkit.Equal(t, "its digest", PinReference(c, "org/app@sha256:1", false), "org/app@sha256:2")
}

func TestADigestAloneReplacesATagAndADigest(t *testing.T) {
	components := []matrix.Component{{Name: "agent", Image: "kserve/agent"}}
	data := map[string]string{"agent": `{"image": "kserve/agent:v2@sha256:2"}`}
	got, err := SetReferences(components, data, map[string]string{"agent": "kserve/agent@sha256:1"})
	testkit.NoError(t, err)
	testkit.Equal(t, "setting", got["agent"], `{"image": "kserve/agent@sha256:1"}`)
}

func TestEveryValueOfAConfigMapIsRead(t *testing.T) {
	marked := map[string]string{
		"plain":     "«org/proxy:v1.0.0→org/proxy:v1.1.0»",
		"injector":  "containers:\n- image: org/proxy:«v1.0.0→v1.1.0»\n- image: org/proxy:v1.0.0-gpu\n",
		"explainer": `{"art": {"image": "org/proxy", "defaultImageVersion": "«v1.0.0→v1.1.0»"}}`,
		"script":    "run org/proxy:$TAG\nrun org/proxy:v0.1.0 # holdfast:ignore\n",
	}
	before, after := map[string]string{}, map[string]string{}
	for key, text := range marked {
		before[key] = editMarkup.ReplaceAllString(text, "$1")
		after[key] = editMarkup.ReplaceAllString(text, "$2")
	}
	components := []matrix.Component{release.Components[0]}
	components[0].ConfigKey = ""

	found, err := References(components, before)
	testkit.NoError(t, err)
	old := imageref.ByTag("org/proxy", "v1.0.0")
	testkit.Equal(t, "entries", found["proxy"], []Entry{{Ref: old, ByTag: true}})
	got, err := SetReferences(components, before, map[string]string{"proxy": "org/proxy:v1.1.0"})
	testkit.NoError(t, err)
	testkit.Equal(t, "data", got, after)

	unreached := Unreached(components, got)
	testkit.Equal(t, "keys", slices.Sorted(maps.Keys(unreached)), []string{"injector", "script"})
	testkit.Equal(t, "the variant", unreached["injector"][0].Line, 3)
}

func TestOnlyWhatSaysTheSameAsTheSettingIsWritten(t *testing.T) {
	data := map[string]string{
		SettingsKey: "restProxy:\n  image: {name: org/proxy, tag: v1.0.0}\n",
		"same.sh":   "pull org/proxy:v1.0.0\n",
		"others":    "A=mirror.example/org/proxy:v1.0.0\nB=org/proxy:v0.9.0\nC=org/proxy@" + oldDigest,
		"by-tag":    `{"image": "org/proxy", "defaultImageVersion": "v1.0.0"}`,
	}
	there, err := SetReferences(release.Components, data, map[string]string{"proxy": "org/proxy@" + newDigest})
	testkit.NoError(t, err)
	want := maps.Clone(data)
	want[SettingsKey] = "restProxy:\n  image: {name: org/proxy, digest: " + newDigest + "}\n"
	want["same.sh"] = "pull org/proxy@" + newDigest + "\n"
	testkit.Equal(t, "there", there, want)
	testkit.Equal(t, "reported", slices.Sorted(maps.Keys(Unreached(release.Components, there))), []string{"by-tag", "others"})
	back, err := SetReferences(release.Components, there, map[string]string{"proxy": "org/proxy:v1.0.0"})
	testkit.NoError(t, err)
	testkit.Equal(t, "back", back, data)
}

func TestAMentionIsNoSetting(t *testing.T) {
	components := []matrix.Component{{Name: "agent", Image: "org/agent"}}
	for text, want := range map[string]int{"org/agent:v1\norg/other:v1\n": 0, "IMAGE=org/agent:v1": 0, "org/agent:v1": 1} {
		found, err := References(components, map[string]string{"sidecar-image": text})
		testkit.NoError(t, err)
		testkit.Equal(t, text, len(found["agent"]), want)
	}
}

func TestADigestIsNeverWrittenWhereOnlyATagFits(t *testing.T) {
	components := []matrix.Component{{Name: "art", Image: "org/art"}}
	data := map[string]string{"explainers": `{"image": "org/art", "defaultImageVersion": "v1"}`}
	_, err := SetReferences(components, data, map[string]string{"art": "org/art@" + newDigest})
	if err == nil || !strings.Contains(err.Error(), "no place for the digest") {
		t.Errorf("got %v", err)
	}
}
