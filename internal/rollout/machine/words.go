package machine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-release/holdfast/internal/waves"
)

// maxEvents bounds what a rollout that is left halted can gather.
const maxEvents = 200

// say tells what a rollout is doing. That ends any wait, and so its time limit.
func (r *Record) say(detail string) {
	r.Progress.Detail = detail
	r.Notes.WaitingFor = Wait{}
}

func (r *Record) notice(now time.Time, format string, args ...any) {
	r.Progress.Events = append(r.Progress.Events, waves.Event{At: now, Message: fmt.Sprintf(format, args...)})
	if excess := len(r.Progress.Events) - maxEvents; excess > 0 {
		r.Progress.Events = r.Progress.Events[excess:]
	}
}

// FirstFew lists the first few of many names.
func FirstFew(names []string) string {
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
