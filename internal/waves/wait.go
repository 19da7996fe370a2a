package waves

// Wait is what a rollout waits for. Its time limit runs for as long as this stays the same.
type Wait struct {
	Code WaitCode
	// Subject is the workload or the object that it is about, if it is about one.
	Subject string
}

// WaitCode is a reason to wait. It is stored, so a released value never changes.
type WaitCode string

// The reasons to wait, going forward.
const (
	WaitForController     WaitCode = "controller"
	WaitForTemplates      WaitCode = "templates"
	WaitForQuietTemplates WaitCode = "quiet-templates"
	WaitForOldPods        WaitCode = "old-pods"
	WaitForPrerequisite   WaitCode = "prerequisite"
)

// The reasons to wait, during an abort.
const (
	WaitForRestoredReferences WaitCode = "restored-references"
	WaitForRestoredTemplates  WaitCode = "restored-templates"
	WaitForRestoredController WaitCode = "restored-controller"
)
