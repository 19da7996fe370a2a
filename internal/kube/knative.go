package kube

import (
	"cmp"
	"strconv"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// Knative runs each revision as a Deployment, so a revision is read as one, and told from others by a label.
const (
	revisionLabel         = "serving.knative.dev/revision"
	minScaleAnnotation    = "autoscaling.knative.dev/min-scale"
	oldMinScaleAnnotation = "autoscaling.knative.dev/minScale"
)

func (d deployment) isKnativeRevision() bool {
	_, labelled := d.Labels[revisionLabel]
	return labelled
}

// describeKnativeRevision corrects the view of a Deployment. A new revision is another
// Deployment, which reaches its minimum scale before this one shrinks.
func (d deployment) describeKnativeRevision(w *waves.Workload) {
	w.Kind = waves.Knative
	w.Overlaps = true
	w.ReplacesPods = false
	if w.Replicas > 0 {
		annotated := cmp.Or(d.Annotations[minScaleAnnotation], d.Annotations[oldMinScaleAnnotation])
		minScale, _ := strconv.Atoi(annotated) // Without a number, the minimum is 0.
		w.Replicas = max(w.Replicas, minScale)
	}
}
