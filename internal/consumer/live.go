package consumer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/matrix"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// inlineReference reads a text that is known to be a component's reference.
func inlineReference(c matrix.Component, text string) *reference {
	ref := imageref.Split(text)
	return &reference{match: matchAnyway(c, ref.Name), Ref: ref}
}

// PinReference returns what a reference to a component becomes in a release.
// With byTag, it is for a place that has no room for a digest.
func PinReference(c matrix.Component, text string, byTag bool) string {
	r := inlineReference(c, text)
	r.takesNoDigest = byTag
	if d := (Options{}).decide(r); d.outcome == Edited {
		return r.spell(d.want).String()
	}
	return text
}

// Entry is a reference in the controller's ConfigMap. It lacks any part that is left to the controller's defaults.
type Entry struct {
	imageref.Ref
	// ByTag is set if it has no place for a digest.
	ByTag bool
}

// setting is one value of a ConfigMap, with the references that a rollout may write.
type setting struct {
	*finder
	file    *yamledit.File
	written []*reference
}

func readSetting(components []matrix.Component, key, text string) (setting, error) {
	s := setting{file: yamledit.Plain(text)}
	if err := parseDocuments(s.file); err != nil && key == SettingsKey && !errors.Is(err, errNoDocument) {
		return s, fmt.Errorf("its %s is not valid YAML: %w", key, err)
	}
	s.finder = find(components, s.file, key)
	marks := findMarks(text)
	for _, r := range inFileOrder(s.references) {
		// The way back must find the same places, so none counts that only the release's own tag or digest shows.
		isSure := r.form != nameless && !r.isGuess && r.relation != unknownHost
		isLiteral := !strings.Contains(r.String(), variableMark)
		if isSure && isLiteral && r.left+r.problem == "" && !r.isMarked(marks) {
			s.written = append(s.written, r)
		}
	}
	return s, nil
}

// settingKeys returns the keys of a ConfigMap that are no documentation, with that of the settings first.
func settingKeys(data map[string]string) []string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(data)), func(key string) bool {
		return isDocumentation(key) || key == SettingsKey
	})
	if _, found := data[SettingsKey]; found {
		return append([]string{SettingsKey}, keys...)
	}
	return keys
}

// References returns, by component, the different references in the data of a controller's ConfigMap.
// It has a variant only at a configKey, which is then the component's one setting.
func References(components []matrix.Component, data map[string]string) (map[string][]Entry, error) {
	found := map[string][]Entry{}
	for _, key := range settingKeys(data) {
		s, err := readSetting(components, key, data[key])
		if err != nil {
			return nil, err
		}
		for _, r := range s.written {
			entry := Entry{Ref: r.asRun(), ByTag: !r.hasPlaceForDigest()}
			isOther := IsVariant(r.Ref, r.component) && r.form != controllerSetting
			if name := r.component.Name; !isOther && !slices.Contains(found[name], entry) {
				found[name] = append(found[name], entry)
			}
		}
	}
	return found, nil
}

// asRun returns the reference that pods get. Where a digest has a key of its own, the tag is ignored.
func (r *reference) asRun() imageref.Ref {
	ref := r.Ref
	if ref.Digest != "" && r.form != inline && !r.hasDigestInTag() {
		ref.Tag = ""
	}
	return ref
}

// SetReferences returns the data of a controller's ConfigMap with references, by component, written exactly as given.
func SetReferences(components []matrix.Component, data, references map[string]string) (map[string]string, error) {
	edited := map[string]string{}
	maps.Copy(edited, data)
	for _, key := range settingKeys(data) {
		text, err := setInSetting(components, key, data[key], references)
		if err != nil {
			return nil, err
		}
		edited[key] = text
	}
	for _, c := range components {
		if c.ConfigKey == "" || references[c.Name] == "" {
			continue
		}
		want := imageref.Split(references[c.Name])
		c.Digest = "" // The release's digest need not be that of this reference.
		text, err := withSetting(edited[SettingsKey], c, want)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be written to it: %w", c.Name, err)
		}
		edited[SettingsKey] = text
	}
	return edited, nil
}

func setInSetting(components []matrix.Component, key, text string, references map[string]string) (string, error) {
	s, err := readSetting(components, key, text)
	if err != nil {
		return "", err
	}
	var all []*settled
	for _, r := range s.references {
		want := imageref.Split(references[r.component.Name])
		d := decision{outcome: Edited, want: want}
		isOther := IsVariant(r.Ref, r.component) && r.form != controllerSetting
		if want.IsBare() || isOther || want == r.asRun() || !slices.Contains(s.written, r) {
			d.outcome = Left
		}
		r.component.Digest = "" // As in SetReferences.
		all = append(all, &settled{reference: r, decision: d})
	}
	s.apply(all)
	for _, one := range all {
		if one.outcome == Unresolved {
			return "", fmt.Errorf("%s cannot be written to its %s: %s", one.component.Name, key, one.located())
		}
	}
	return s.file.Text()
}

// Unreached returns, by key, the mentions in a ConfigMap's data that are stale, and the variants.
func Unreached(components []matrix.Component, data map[string]string) map[string][]Mention {
	p := &pinner{}
	unreached := map[string][]Mention{}
	for _, key := range settingKeys(data) {
		s, err := readSetting(components, key, data[key])
		if err != nil {
			continue // References reports it.
		}
		for _, m := range p.settle(s.finder, findMarks(data[key])) {
			if m.IsStale() || m.Note == variantNote {
				unreached[key] = append(unreached[key], m)
			}
		}
	}
	return unreached
}
