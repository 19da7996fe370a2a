package weblink

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestIsSafe(t *testing.T) {
	for text, want := range map[string]bool{
		"https://ci.example/runs/7?attempt=2": true,
		"http://ci.example":                   true,
		"https://ada:secret@ci.example":       false,
		"javascript:alert(1)":                 false,
		"ci.example/runs/7":                   false,
		"https://ci.example/%zz":              false,
	} {
		testkit.Equal(t, text, IsSafe(text), want)
	}
}
