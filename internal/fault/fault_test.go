package fault

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func TestKindSurvivesWrappingAndRedaction(t *testing.T) {
	err := Redacted(fmt.Errorf("proxy: %w", Unavailable.Errorf("s3cret: %w", context.Canceled)), "s3cret")
	if KindOf(err) != Unavailable || !errors.Is(err, context.Canceled) ||
		err.Error() != "proxy: REDACTED: context canceled" {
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

func TestKindOf(t *testing.T) {
	for _, c := range []struct {
		name string
		err  error
		want Kind
	}{
		{"no error", nil, Failed},
		{"a plain error", errors.New("plain"), Failed},
		{"a joined one", errors.Join(errors.New("plain"), Refused.Errorf("no")), Refused},
		{"the outer of two", Invalid.Errorf("outer: %w", NotFound.Errorf("inner")), Invalid},
	} {
		if got := KindOf(c.err); got != c.want {
			t.Errorf("%s: got kind %d, want %d", c.name, got, c.want)
		}
	}
}

func TestNamedSecretsAreRedactedAlsoWhenEscaped(t *testing.T) {
	if got := Redact("a/b+c in ?q=a%2Fb%2Bc", "", "a/b+c"); got != "REDACTED in ?q=REDACTED" {
		t.Errorf("got %q", got)
	}
}

func TestRedactedHidesItsCause(t *testing.T) {
	if err := Redacted(nil, "s3cret"); err != nil {
		t.Errorf("no error became %v", err)
	}
	for err := Redacted(errors.New("s3cret"), "s3cret"); err != nil; err = errors.Unwrap(err) {
		if err.Error() != "REDACTED" {
			t.Errorf("the chain has %q", err)
		}
	}
}
