package fault

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func TestKindSurvivesWrappingAndRedaction(t *testing.T) {
	err := Redacted(fmt.Errorf("proxy: %w", Unavailable.Errorf("s3cret: %w", context.Canceled)), "s3cret")
	if KindOf(err) != Unavailable || !errors.Is(err, context.Canceled) || err.Error() != "proxy: REDACTED: context canceled" {
		t.Errorf("got kind %d, text %q", KindOf(err), err)
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://app:p@ss/w@db/holdfast":   "postgres://app:REDACTED@db/holdfast",
		"https://ghp_abc@github.com/a/b":      "https://REDACTED@github.com/a/b",
		"host=db password='a b' user=app":     "host=db password=REDACTED user=app",
		"GET /blob?X-Amz-Signature=abc&x=1":   "GET /blob?X-Amz-Signature=REDACTED&x=1",
		"ssh://git@github.com/a/b":            "ssh://git@github.com/a/b",
		"https://reg:5000/v2/app@sha256:1234": "https://reg:5000/v2/app@sha256:1234",
	} {
		if got := Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}
