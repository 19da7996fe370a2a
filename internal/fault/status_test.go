package fault

import "testing"

func TestEachKindHasAStatusAndAnExitCode(t *testing.T) {
	for _, c := range []struct {
		kind         Kind
		status, exit int
	}{
		{Failed, 500, 1},
		{Invalid, 422, 2},
		{NotFound, 404, 1},
		{Refused, 409, 3},
		{Unavailable, 503, 1},
		{Forbidden, 403, 1},
	} {
		if c.kind.Status() != c.status || c.kind.ExitCode() != c.exit {
			t.Errorf("kind %d has status %d and exit code %d", c.kind, c.kind.Status(), c.kind.ExitCode())
		}
		if got := OfStatus(c.status); got != c.kind {
			t.Errorf("status %d is kind %d", c.status, got)
		}
	}
}

func TestStatusesThatNoKindSends(t *testing.T) {
	for status, want := range map[int]Kind{
		301: Failed,
		400: Invalid,
		401: Failed,
		429: Unavailable,
		502: Unavailable,
		504: Unavailable,
	} {
		if got := OfStatus(status); got != want {
			t.Errorf("status %d is kind %d, want %d", status, got, want)
		}
	}
}
