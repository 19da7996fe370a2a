package consumer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/holdfast-release/holdfast/internal/yamledit"
)

func (p *pinner) pinYAML() error {
	if strings.HasPrefix(p.Text, "\xff\xfe") || strings.HasPrefix(p.Text, "\xfe\xff") {
		return errors.New("it is UTF-16: save it as UTF-8")
	}
	for _, c := range p.matrix.Components {
		p.component = c
		// The text is parsed again for each component, so that its edits see those before them.
		file, err := yamledit.Parse(p.Text)
		if err != nil {
			return fmt.Errorf(
				"%w: it is not valid YAML; for a template, pin its values, and for plain text, give a pattern", err)
		}
		for _, root := range file.Documents() {
			if err := p.pinDocument(root); err != nil {
				return err
			}
		}
		p.Text, err = file.Text()
		if err != nil {
			return err
		}
	}
	return nil
}

// pinDocument chooses a document's format by its shape. The first case that fits wins.
func (p *pinner) pinDocument(root *yamledit.Value) error {
	kind := root.Get("kind").Text()
	switch {
	case kind == "List":
		return p.pinList(root)
	case kind == "ConfigMap" && p.isControllerConfigMap(root):
		return p.pinControllerConfigMap(root)
	case kind == "ConfigMap":
		return p.pinConfigMap(root)
	case kind == "Kustomization", kind == "Component", kind == "" && isKustomizeImages(root.Get("images")):
		return p.pinKustomization(root)
	case kind == "" && p.isControllerConfig(root):
		return p.pinControllerDefaults(root)
	}
	return p.pinNested(root)
}

func (p *pinner) pinList(root *yamledit.Value) error {
	for _, item := range root.Get("items").Children() {
		if err := p.pinDocument(item); err != nil {
			return err
		}
	}
	return nil
}
