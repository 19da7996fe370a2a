package script_test

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/inputs/script"
	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

// effects is what a script was seen to do, with "…" for what is unknown.
type effects []string

func (e *effects) Run(c stage.Command) { *e = append(*e, c.Dir+"$ "+strings.Join(c.Args, " ")) }
func (e *effects) Open(name string)    { *e = append(*e, "open "+name) }
func (e *effects) Opaque(string)       { *e = append(*e, "opaque") }

func follow(text string) string {
	var seen effects
	script.Read(text, stage.Command{FS: new(stage.FS), Dir: "/src", Env: map[string]string{"A": "a b"}}, &seen)
	return stage.Show(strings.Join(seen, "; "))
}

var scripts = map[string]string{
	`x $A "$A" $B`:                   "/src$ x a b a b …",
	`cd sub && x; (cd /; y); z`:      "/src/sub$ x; /$ y; /src/sub$ z",
	`cd sub || exit 1; x`:            "/src/sub$ exit 1; /src/sub$ x",
	`cd sub | y; x`:                  "/src$ y; /src$ x",
	`if a; then B=1; cd s; fi; x $B`: "/src$ a; /…$ x …",
	`case $B in 1) A=c;; esac; x $A`: "/src$ x …",
	`A=c y; export B=d; x "$A" $B`:   "/src$ y; /src$ x a b d",
	`for i in 1 2; do x $i; done`:    "/src$ x 1; /src$ x 2",
	`x $(y) $(pwd)/a < in`:           "open /src/in; /src$ y; /src$ pwd; /src$ x … /src/a",
	`x "$(<VERSION)"`:                "open /src/VERSION; /src$ x …",
	"x <<E\n$(y)\nE":                 "/src$ y; /src$ x",
	`for f in *.go; do true; done`:   "opaque; /src$ true",
	`while x; do y; done`:            "opaque",
	`f() { x; }`:                     "opaque",
	`export $(cat .env)`:             "opaque",
	`x "`:                            "opaque",
}

func TestEffects(t *testing.T) {
	for text, want := range scripts {
		testkit.Equal(t, text, follow(text), want)
	}
}

// FuzzRead checks that nothing which follows a program hides it, short of giving up on the script.
func FuzzRead(f *testing.F) {
	for text := range scripts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if seen := follow("first\n" + text); !strings.HasPrefix(seen, "/src$ first") && seen != "opaque" {
			t.Errorf("saw %q", seen)
		}
	})
}
