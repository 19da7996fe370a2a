package daemon

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestAFileIsTriedOnceItHasStayedTheSame(t *testing.T) {
	for readings, want := range map[string]string{
		"old old old":             "",
		"new new new":             "new",
		"half new new":            "new",
		"new old old":             "",
		"bad bad bad old old old": "bad old",
	} {
		changes := fileChanges{tried: "old"}
		var tried []string
		for _, text := range strings.Fields(readings) {
			if changes.isNew(text) {
				tried = append(tried, text)
			}
		}
		testkit.Equal(t, readings, strings.Join(tried, " "), want)
	}
}
