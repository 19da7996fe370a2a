package inputs

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/dockerfile"
	"github.com/holdfast-release/holdfast/internal/inputs/stage"
	"github.com/holdfast-release/holdfast/internal/tree"
)

// comparison is one call of Compare.
type comparison struct {
	*Judge
	from, to analysed
	changes  []tree.Change
	verdict  Verdict
}

// Compare returns the verdict on going from one side to the other.
func (j *Judge) Compare(from, to Side) (Verdict, error) {
	c, err := j.compare(from, to)
	if err != nil {
		return Verdict{}, err
	}
	return c.verdict, nil
}

func (j *Judge) compare(from, to Side) (c *comparison, err error) {
	c = &comparison{Judge: j, verdict: NewVerdict(Unchanged, Identical, "No file differs.")}
	if len(from.Build.Go) == 0 || len(to.Build.Go) == 0 {
		from.Build.Go = to.Build.Go // Adding or dropping build.go changes the rules, not the image.
	}
	if c.changes, err = j.store.Diff(from.Tree, to.Tree); err != nil {
		return nil, err
	}
	if c.from, err = j.analyse(from); err != nil {
		return nil, err
	}
	if c.to, err = j.advance(c.from, to, c.changes); err != nil {
		return nil, err
	}
	j.last = c.to
	for _, change := range c.changes {
		file, err := c.judge(change)
		if err != nil {
			return nil, err
		}
		c.verdict.Files = append(c.verdict.Files, file)
	}
	if c.from.Rules != c.to.Rules || from.Build.Dockerfile != to.Build.Dockerfile {
		if err := c.reclassified(); err != nil {
			return nil, err
		}
	}
	for _, message := range slices.Concat(c.from.Notices, c.to.Notices) {
		c.verdict.Notify(Notice{Code: "target-missing", Message: "At one of the two commits, " + message + "."})
	}
	c.conclude()
	return c, nil
}

func (c *comparison) judge(change tree.Change) (File, error) {
	file := File{Path: change.Path, Status: "modified", Counts: true}
	var sides []analysed
	if change.New.Exists() {
		sides = append(sides, c.to)
	} else {
		file.Status = "deleted"
	}
	if change.Old.Exists() {
		sides = append(sides, c.from)
	} else {
		file.Status = "added"
	}
	isDockerfile := change.Path == c.from.Dockerfile || change.Path == c.to.Dockerfile
	if isDockerfile && c.from.Recipe != c.to.Recipe {
		file.Why = "the instructions that build the image changed"
		return file, nil
	}
	isSubmodule := change.Old.Mode == tree.Submodule || change.New.Mode == tree.Submodule
	if file.Counts, file.Why = c.counts(change.Path, isSubmodule, sides...); file.Counts || file.Why != "" {
		return file, nil
	}
	switch {
	case isDockerfile:
		file.Why = "only comments, layout or unused stages changed"
	case change.Path == c.from.IgnoreFile || change.Path == c.to.IgnoreFile:
		file.Why = "it only matters through the files that it drops"
	case path.Base(change.Path) == ".gitattributes":
		return c.judgeAttributes(file, change)
	default:
		file.Why = c.explainIdle(change.Path, sides[0])
	}
	return file, nil
}

// counts applies the user's word, then the build's claims. It has no reason for a file that neither mentions.
func (c *comparison) counts(name string, isSubmodule bool, sides ...analysed) (counts bool, why string) {
	if pattern := matchingGlob(c.rules.Include, name); pattern != "" {
		return true, "included by " + pattern
	}
	for _, pattern := range c.rules.Include {
		if isSubmodule && stage.MayReachInto(cleanGlob(pattern), name) {
			return true, "a submodule that may hold files included by " + pattern
		}
	}
	if pattern := matchingGlob(c.rules.Exclude, name); pattern != "" {
		return false, "excluded by " + pattern
	}
	for _, side := range sides {
		if why, claimed := side.Counted.Why(name); claimed {
			return true, why
		}
		if isSubmodule {
			if why, claimed := side.Counted.Why(stage.Within(name)); claimed {
				return true, why
			}
		}
	}
	return false, ""
}

func (c *comparison) explainIdle(name string, side analysed) string {
	if why, assumed := side.Assumed.Why(name); assumed {
		c.verdict.Assumed = true
		return why
	}
	why, _ := side.Idle.Why(name)
	return cmp.Or(why, "no used stage copies or mounts it")
}

// checkoutAttribute matches the lines of .gitattributes that alter the bytes of a checkout or an archive.
var checkoutAttribute = regexp.MustCompile(`(?m)^[^#\n]\S*[ \t](.*[ \t])?[-!]?(text|eol|crlf|binary|filter|ident|working-tree-encoding|export-ignore|export-subst)\b.*$`)

func (c *comparison) judgeAttributes(file File, change tree.Change) (File, error) {
	before, after, err := c.contents(change)
	file.Counts = !slices.Equal(checkoutAttribute.FindAllString(before, -1), checkoutAttribute.FindAllString(after, -1))
	if file.Why = "it does not change how files are checked out"; file.Counts {
		file.Why = "it changes how files are checked out"
	}
	return file, err
}

func (c *comparison) contents(change tree.Change) (before, after string, err error) {
	var texts [2][]byte
	for i, entry := range []tree.Entry{change.Old, change.New} {
		if entry.Mode.IsFile() {
			if texts[i], err = c.store.Blob(entry.ID); err != nil {
				return "", "", fmt.Errorf("reading %s: %w", change.Path, err)
			}
		}
	}
	return string(texts[0]), string(texts[1]), nil
}

// reclassified finds the files that did not change but count on one side only, as after an edit to the ignore file.
func (c *comparison) reclassified() error {
	changed := map[string]bool{}
	for _, change := range c.changes {
		changed[change.Path] = true
	}
	snapshot := c.store.Snapshot(c.to.Tree)
	for name, entry := range snapshot.Files("") {
		before, _ := c.counts(name, entry.Mode == tree.Submodule, c.from)
		after, why := c.counts(name, entry.Mode == tree.Submodule, c.to)
		if changed[name] || before == after {
			continue
		}
		if why = "newly counts: " + why; before {
			why = "no longer reaches the image"
		}
		c.verdict.Files = append(c.verdict.Files, File{Path: name, Status: "reclassified", Counts: true, Why: why})
	}
	return snapshot.Err()
}

func (c *comparison) conclude() {
	v := &c.verdict
	var counted []string
	var widest *dockerfile.Widening
	widenings := slices.Concat(c.to.Widenings, c.from.Widenings)
	onlyWidened := true
	for _, file := range v.Files {
		if !file.Counts {
			continue
		}
		counted = append(counted, file.Path)
		at := slices.IndexFunc(widenings, func(w dockerfile.Widening) bool { return w.Why == file.Why })
		if onlyWidened = onlyWidened && at >= 0; at < 0 {
			continue
		}
		widest = &widenings[at]
		if suggestion := "To sharpen the verdict, " + widest.Suggestion + "."; !slices.Contains(v.Suggestions, suggestion) {
			v.Suggestions = append(v.Suggestions, suggestion)
		}
	}
	switch settings := settingsThatDiffer(c.from.Build, c.to.Build); {
	case len(settings) > 0:
		v.Override(Changed, SettingsChanged, fmt.Sprintf("The build's %s changed.", strings.Join(settings, " and ")))
	case c.from.Recipe != c.to.Recipe:
		v.Override(Changed, RecipeChanged, fmt.Sprintf("The instructions in %s changed.", cmp.Or(c.to.Dockerfile, c.from.Dockerfile)))
	case len(counted) > 0 && onlyWidened:
		v.Override(Changed, Widened, fmt.Sprintf("%s may reach the image: %s.", listSome(counted), widest.Why))
	case len(counted) > 0:
		v.Override(Changed, InputsChanged, fmt.Sprintf("Inputs of the image changed: %s.", listSome(counted)))
	case len(v.Files) == 1:
		v.Reason, v.Summary = NoInputDiffer, "The one file that differs does not reach the image."
	case len(v.Files) > 1:
		v.Reason, v.Summary = NoInputDiffer, fmt.Sprintf("None of the %d files that differ reaches the image.", len(v.Files))
	}
}
