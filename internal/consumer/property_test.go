package consumer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// garden writes random files with references planted in them. «old→new» marks each edit that pin must make.
type garden struct {
	*rand.Rand
	keys int
}

func (g *garden) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *garden) key() string {
	g.keys++
	return fmt.Sprintf("%s%d", g.oneOf("k", "image", "value", "args", "spec", "é"), g.keys)
}

// reference returns one that is stale, current, a variant or another's.
func (g *garden) reference() string {
	name := g.oneOf("", "docker.io/", "mirror.example:5000/cache/")
	return g.oneOf(
		name+"org/proxy«:"+g.oneOf("v1.0.0", "v0.2.0-rc1", "latest", "sha-0123abc")+"→@"+newDigest+"»",
		name+"org/proxy@«"+oldDigest+"→"+newDigest+"»",
		name+"org/proxy:«v1.0.0@"+oldDigest+"→v1.1.0@"+newDigest+"»",
		name+"org/controller:«v1.0.0→v1.1.0»",
		name+"org/mesh:«v0.9.0→v1.0.0»",
		name+"org/mesh:v1.0.0",
		name+"org/proxy:v1.1.0",
		name+"org/proxy:v1.0.0-"+g.oneOf("gpu", "cuda12.4", "alpine"),
		g.oneOf("org/proxy-init", "org/proxy/sub", "borg/proxy", "redis")+":v1.0.0",
	)
}

// phrase returns a line of text that has no quote, so that every style of scalar can hold it.
func (g *garden) phrase() string {
	around := g.oneOf("%s", "%s", "run %s now", "--image=%s", "A=%s", "see (%s).", "${IMAGE:-%s}", "docker://%s", "a,%s;b")
	if g.IntN(4) == 0 {
		return g.oneOf("plain words", "größer", "42", "v7.0.0", "a/b")
	}
	return fmt.Sprintf(around, g.reference())
}

// fields returns the keys and values of an image whose parts stand apart.
func (g *garden) fields() [][2]string {
	tag := g.oneOf("tag", "imageTag", "version", "defaultImageVersion")
	all := [][][2]string{
		{{"image", "org/controller"}, {tag, "«v1.0.0→v1.1.0»"}},
		{{"repository", "org/proxy"}, {tag, "«v0.4.0→v1.1.0»"}},
		{{"repository", "org/proxy"}, {"tag", "«v1.0.0→v1.1.0»"}, {"digest", "«" + oldDigest + "→" + newDigest + "»"}},
		{{"registry", "docker.io"}, {"repository", "org/proxy"}, {"sha", "«" + oldDigest[7:] + "→" + newDigest[7:] + "»"}},
		{{"repository", "org/mesh"}, {tag, "v1.0.0"}},
		{{"repository", "org/proxy"}, {"tag", "v1.0.0-gpu"}},
		{{"repository", "redis"}, {tag, "v1.0.0"}},
	}
	fields := all[g.IntN(len(all))]
	g.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return fields
}

// comment has a reference that must stay as it is.
func (g *garden) comment(start string) string {
	if g.IntN(5) > 0 {
		return ""
	}
	return " " + start + " was " + editMarkup.ReplaceAllString(g.reference(), "$1")
}

func (g *garden) text(int) string {
	var lines []string
	for range 1 + g.IntN(5) {
		line := g.oneOf("%s", `echo "%s"`, "\t%s \\", "export X='%s'", "* `%s`")
		lines = append(lines, fmt.Sprintf(line, g.phrase())+g.comment(g.oneOf("#", "//")))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (g *garden) json(depth int) string {
	var entries []string
	if g.IntN(4) == 0 {
		for _, field := range g.fields() {
			entries = append(entries, fmt.Sprintf("%q: %q", field[0], field[1]))
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	for range 1 + g.IntN(3) {
		value := strconv.Quote(g.phrase())
		switch choice := g.IntN(6); {
		case choice == 0:
			value = "[" + value + ", null, " + strconv.Quote(g.phrase()) + "]"
		case choice == 1 && depth > 0:
			value = g.json(depth - 1)
		case choice == 2 && depth > 0:
			value = strconv.Quote(g.document(depth - 1))
		}
		entries = append(entries, strconv.Quote(g.key())+g.oneOf(":", ": ", " : ")+value)
	}
	return "{" + strings.Join(entries, g.oneOf(",", ", ", ",\n  ")) + "}"
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

func (g *garden) scalar(text string) string {
	return fmt.Sprintf(g.oneOf(" %s", " '%s'", ` "%s"`, " !!str %s", " &a"+strconv.Itoa(g.keys)+" %s"), text) +
		g.comment("#") + "\n"
}

func (g *garden) yaml(depth int) string {
	var out strings.Builder
	if g.IntN(4) == 0 {
		for _, field := range g.fields() {
			out.WriteString(field[0] + ":" + g.scalar(field[1]))
		}
		return out.String()
	}
	for range 1 + g.IntN(4) {
		out.WriteString(g.key() + ":")
		switch choice := g.IntN(9); {
		case choice == 0:
			out.WriteString("\n- x\n-" + g.scalar("x "+g.phrase()))
		case choice == 1:
			out.WriteString(g.oneOf(" >\n", " >-\n", "\n") + indent("one\nx "+g.phrase()+"\n\ntwo"))
		case choice == 2 && depth > 0:
			out.WriteString("\n" + indent(g.yaml(depth-1)))
		case choice == 3 && depth > 0:
			out.WriteString(" |2\n" + indent(g.document(depth-1)))
		case choice == 4 && depth > 0:
			quoted := strconv.Quote(g.document(depth - 1))
			// A writer wraps a long string like this.
			out.WriteString(" " + strings.ReplaceAll(quoted, "words", "wor\\\n  ds") + "\n")
		case choice == 5 && depth > 0:
			out.WriteString(" '" + strings.ReplaceAll(strings.ReplaceAll(g.json(depth-1), "\n", ""), "'", "''") + "'\n")
		default:
			out.WriteString(g.scalar(g.phrase()))
		}
	}
	return out.String()
}

func (g *garden) document(depth int) string {
	return []func(int) string{g.text, g.json, g.yaml}[g.IntN(3)](depth)
}

// Each planted reference must end as the garden knows that it should, with every other byte as it was.
func TestPlantedReferences(t *testing.T) {
	const files = 3000
	planted := 0
	for seed := range uint64(files) {
		g := &garden{Rand: rand.New(rand.NewPCG(seed, 1))}
		name, write := "file.txt", g.text
		switch seed % 3 {
		case 1:
			name, write = "file.json", g.json
		case 2:
			name, write = "file.yaml", g.yaml
		}
		marked := savings[g.oneOf("clean", "BOM and CRLF")](write(3))
		before, after := editMarkup.ReplaceAllString(marked, "$1"), editMarkup.ReplaceAllString(marked, "$2")
		got, err := Pin(name, before, release, Options{})
		if got.Text != after {
			t.Fatalf("seed %d: %v\nplanted:\n%s\ngot:\n%s", seed, err, marked, got.Text)
		}
		for i, line := range strings.Split(after, "\n") {
			isReported := func(m Mention) bool { return m.Line == i+1 && m.Outcome == Left }
			if strings.Contains(line, " org/proxy:v1.0.0") && !slices.ContainsFunc(got.Mentions, isReported) {
				t.Fatalf("seed %d: line %d is not current, and is not reported:\n%s", seed, i+1, after)
			}
		}
		planted += len(got.With(Edited))
	}
	if planted < files {
		t.Errorf("only %d references were edited", planted)
	}
	t.Logf("%d references were edited in %d files", planted, files)
}
