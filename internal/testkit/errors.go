package testkit

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Fails checks that err is of a kind and holds a text or, for "", that there is no error.
func Fails(t testing.TB, what string, err error, kind fault.Kind, text string) {
	t.Helper()
	switch {
	case text == "" && err != nil:
		t.Errorf("%s: got %v, want no error", what, err)
	case text != "" && (err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text)):
		t.Errorf("%s: got %v (kind %d), want kind %d with %q", what, err, fault.KindOf(err), kind, text)
	}
}
