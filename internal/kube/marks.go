package kube

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The marks that a rollout leaves in the cluster. They are enough to undo it without the database.
const (
	// HolderAnnotation tells Holdfast's pauses from other people's.
	HolderAnnotation = "holdfast.io/held-by"
	// SavedAnnotation has the references from before the rollout, as JSON.
	SavedAnnotation = "holdfast.io/previous-references"

	restartAnnotation = "holdfast.io/restarted-at"
	wakeAnnotation    = "holdfast.io/woken-at"
)

// savedText returns the value of SavedAnnotation. It is nil, which removes the annotation, if nothing is saved.
func savedText(saved map[string]string) *string {
	if saved == nil {
		return nil
	}
	text, _ := json.Marshal(saved) // Strings always encode.
	return new(string(text))
}

// savedOn returns the references in an object's SavedAnnotation, or nil if it has none.
// A damaged one is a mark with no references. It is no error, as that would block the abort that removes it.
func savedOn(meta metav1.ObjectMeta) map[string]string {
	text, annotated := meta.Annotations[SavedAnnotation]
	if !annotated {
		return nil
	}
	var saved map[string]string
	if json.Unmarshal([]byte(text), &saved) != nil || saved == nil {
		return map[string]string{}
	}
	return saved
}
