package waves

// Edit is one write to a Deployment, whose parts happen together or not at all.
type Edit struct {
	// Hold pauses it under a holder's name, and Free undoes that.
	Hold string
	Free bool
	// Save notes its images for a later restore, and Forget removes the note.
	Save   Images
	Forget bool
	Images Images
	// Restart replaces its pods even if no image changes.
	Restart bool
	// IfUnchanged makes it fail if the Deployment has changed since it was read.
	IfUnchanged bool
}
