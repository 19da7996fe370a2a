package consumer

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

var editMarkup = regexp.MustCompile(`«([^→]*)→([^»]*)»`)

// shape is a case of testdata/shapes.txtar.
type shape struct {
	title, file, before, after string
	notes                      []string
}

func shapes(t testing.TB) (all []shape) {
	hexes := strings.NewReplacer("%A", newDigest, "%O", oldDigest, "%a", newDigest[7:], "%o", oldDigest[7:])
	for _, file := range txtar.Parse([]byte(hexes.Replace(testkit.ReadFile(t, "testdata/shapes.txtar")))).Files {
		sections := strings.Split(string(file.Data), "\n=> ")
		text := strings.TrimSuffix(sections[0], "\n") + "\n"
		all = append(all, shape{
			title:  file.Name,
			file:   file.Name[strings.LastIndexByte(file.Name, ' ')+1:],
			before: editMarkup.ReplaceAllString(text, "$1"),
			after:  editMarkup.ReplaceAllString(text, "$2"),
			notes:  sections[1:],
		})
	}
	return all
}

func notesOf(result Result) (notes []string) {
	for _, m := range result.Mentions {
		if m.Note != "" {
			notes = append(notes, m.String())
		}
	}
	return notes
}

func TestShapes(t *testing.T) {
	for _, s := range shapes(t) {
		for saved, save := range savings {
			t.Run(s.title+"/"+saved, func(t *testing.T) {
				got, err := Pin(s.file, save(s.before), release, Options{})
				notes := notesOf(got)
				if err != nil {
					notes = []string{"error: " + err.Error()}
				}
				isAsWanted := len(notes) == len(s.notes)
				for i := 0; isAsWanted && i < len(notes); i++ {
					want, wantsError := strings.CutPrefix(strings.TrimSpace(s.notes[i]), "error: ")
					isAsWanted = wantsError == (err != nil) && strings.Contains(notes[i], want)
				}
				if !isAsWanted {
					t.Errorf("got the notes\n%s\nwant %q", strings.Join(notes, "\n"), s.notes)
				}
				testkit.Equal(t, "text", got.Text, save(s.after))
			})
		}
	}
}
