package consumer

import (
	"path"
	"strings"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/yamledit"
)

// pinConfigMap pins a ConfigMap whose values are references, or JSON as in KServe's inferenceservice-config.
func (p *pinner) pinConfigMap(root *yamledit.Value) error {
	_, imagePath := imageref.HostAndPath(p.component.Image)
	for key, value := range root.Get("data").Children() {
		var err error
		switch {
		case isDocumentation(key):
			continue
		case !isJSON(value.Text()):
			err = p.pinImageString(value, false)
		case strings.Contains(value.Text(), path.Base(imagePath)):
			// JSON that cannot name the image is not parsed, so it is no error if it is malformed.
			err = value.Edit(func(settings *yamledit.File) error { return p.pinNested(settings.Documents()[0]) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isDocumentation is true for keys such as _example, where KServe and Knative keep their documentation.
func isDocumentation(key string) bool { return strings.HasPrefix(key, "_") }

func isJSON(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }

func isJSONSetting(key, text string) bool { return !isDocumentation(key) && isJSON(text) }
