package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// maxEvents bounds what a rollout that is left halted can gather.
const maxEvents = 200

// setDetail says what a rollout is doing. That ends any wait, and so its time limit.
func setDetail(r *store.Rollout, detail string) {
	r.Progress.Detail = detail
	r.Notes.WaitingFor = waves.Wait{}
}

func clearError(r *store.Rollout) {
	r.Progress.Error = ""
	r.Notes.FailingSince = time.Time{}
}

// clearPlan drops what no longer applies to a rollout that has ended.
func clearPlan(r *store.Rollout) {
	r.Progress.Held = 0
	r.Progress.Planned = []waves.Wave{}
	setDetail(r, "")
}

// awaited is something that must happen before a rollout can go on.
type awaited struct {
	waves.Wait
	// until completes "Waiting until". It may change while Wait stays the same.
	until string
}

func awaiting(code waves.WaitCode, subject, until string) *awaited {
	return &awaited{Wait: waves.Wait{Code: code, Subject: subject}, until: until}
}

// await says what the rollout waits for, and fails once that has been the same Wait for too long.
func (r *run) await(what *awaited) error {
	if r.Notes.WaitingFor != what.Wait {
		r.Notes.WaitingFor = what.Wait
		r.Notes.WaitingSince = r.now
	}
	r.Progress.Detail = "Waiting until " + what.until + "."
	if r.now.Sub(r.Notes.WaitingSince) > r.env.Timeout {
		return fmt.Errorf("timed out after %s waiting until %s", r.env.Timeout, what.until)
	}
	return nil
}

// since returns how long ago a time was, and starts it if it is zero.
func (r *run) since(start *time.Time) time.Duration {
	if start.IsZero() {
		*start = r.now
	}
	return r.now.Sub(*start)
}

func (r *run) notice(format string, args ...any) {
	r.Progress.Events = append(r.Progress.Events, waves.Event{At: r.now, Message: fmt.Sprintf(format, args...)})
	if excess := len(r.Progress.Events) - maxEvents; excess > 0 {
		r.Progress.Events = r.Progress.Events[excess:]
	}
}

// firstFew lists the first few of many names.
func firstFew(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// listReferences lists references in a fixed order, without their components.
func listReferences(references map[string]string) string {
	return strings.TrimSpace(strings.Join(slices.Sorted(maps.Values(references)), " "))
}
