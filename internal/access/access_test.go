package access

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestAuthorise(t *testing.T) {
	for _, c := range []struct {
		role    Role
		action  Action
		project string
		refusal string
	}{
		{Viewer, Read, "shop", ""},
		{Admin, Read, "shop", ""},
		{CI, PauseRollout, "shop", ""},
		{CI, ResumeRollout, "shop", "resuming a rollout in shop needs the role manager, and ada has the role ci"},
		{Manager, ManageTokens, NoProject, "managing tokens needs the role admin, and ada has the role manager"},
		{"", Read, "shop", "needs the role viewer"},
		{"root", Read, "shop", "needs the role viewer"},
		{Admin, "release.undo", "shop", `there is no action "release.undo"`},
	} {
		err := Actor{Name: "ada", Role: c.role}.Authorise(c.action, c.project)
		testkit.Fails(t, fmt.Sprint(c.role, " ", c.action), err, fault.Forbidden, c.refusal)
	}
}

func TestAllowedIsNeverNull(t *testing.T) {
	testkit.Equal(t, "for a viewer", Actor{Role: Viewer}.Allowed("shop", CancelRelease), Actions{})
	testkit.Equal(t, "for ci", Actor{Role: CI}.Allowed("shop", CancelRelease, RetryRelease), Actions{RetryRelease})
}

func TestParseRole(t *testing.T) {
	for name, refusal := range map[string]string{"ci": "", "admin": "", "Admin": "is not a role", "": "is not a role"} {
		_, err := ParseRole(name)
		testkit.Fails(t, name, err, fault.Invalid, refusal)
	}
}

func TestTheDocsGiveEachActionItsRole(t *testing.T) {
	row := regexp.MustCompile("(?m)^\\| `(viewer|ci|manager|admin)` \\|.*")
	name := regexp.MustCompile("`([a-z]+\\.[a-z-]+)`")
	documented := map[Action]Role{}
	for _, match := range row.FindAllStringSubmatch(testkit.ReadFile(t, "../../docs/security.md"), -1) {
		for _, action := range name.FindAllStringSubmatch(match[0], -1) {
			documented[Action(action[1])] = Role(match[1])
		}
	}
	actual := map[Action]Role{}
	for _, action := range All() {
		actual[action] = action.Role()
	}
	testkit.Equal(t, "docs/security.md", documented, actual)
}
