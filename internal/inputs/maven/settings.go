package maven

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

// claimSetting claims every path that a setting names.
func (p *project) claimSetting(setting *element) error {
	name := strings.ToLower(setting.name())
	switch {
	case namesNoInput(name):
		return nil
	case len(setting.all("directory")) > 0:
		return p.claimResource(setting)
	case len(setting.Children) == 0:
		return p.claimValue(name, setting.text())
	}
	for _, child := range setting.Children {
		if err := p.claimSetting(child); err != nil {
			return err
		}
	}
	return nil
}

// namesNoInput reports whether a setting, by its name in lower case, is about something that the build does not read.
func namesNoInput(name string) bool {
	return strings.Contains(name, "output") ||
		strings.HasPrefix(name, "test") ||
		name == "excludes" ||
		name == "manifestentries"
}

// pathWords mark the name of a setting whose value is a path.
var pathWords = []string{"dir", "file", "path", "root", "source", "filter"}

// claimValue claims what the text of one setting may name.
func (p *project) claimValue(name, text string) error {
	namesPath := slices.ContainsFunc(pathWords, func(word string) bool { return strings.Contains(name, word) })
	for _, value := range p.expand(text) {
		value = strings.TrimPrefix(value, "file:")
		if value == "" {
			continue
		}
		// The compiler's <source> is a version of Java.
		isVersion := name == "source" && !strings.Contains(value, "/")
		isFlag := strings.HasPrefix(value, "-") || strings.HasPrefix(value, "@")
		isList := namesPath && strings.ContainsAny(value, ",:")
		switch {
		case namesPath && !isVersion && p.isUnknown(value):
			if err := p.claimUnknown(value, text); err != nil {
				return err
			}
		case isFlag || isList:
			inModule := stage.Command{FS: p.FS, Dir: p.dir}
			inModule.ReadPathsIn(value, "named by the POM")
		default:
			p.FS.ReadTreeAndLinks(stage.Abs(p.dir, value), "named by the POM", nil)
		}
	}
	return nil
}

// isUnknown reports whether a path has an unknown part, other than in the module's own folder.
func (p *project) isUnknown(name string) bool {
	return stage.IsSymbolic(strings.TrimPrefix(name, p.dir))
}

// claimUnknown claims the folder above the unknown part of a path.
func (p *project) claimUnknown(value, text string) error {
	dir := stage.Abs(p.dir, value)
	for p.isUnknown(dir) {
		dir = path.Dir(dir)
	}
	if dir == "/" {
		return stage.Unsupportedf("the POM names %s, whose value is not known", text)
	}
	p.FS.ReadTreeAndLinks(dir, "the POM names "+text, nil)
	return nil
}

// claimResource claims a <directory>, filtered by its <includes> and <excludes>.
func (p *project) claimResource(resource *element) error {
	includes, allKnown := p.patterns(resource.all("includes", "include"))
	includesAll := len(includes) == 0 || !allKnown
	dependsOnProfile := func(e *element) bool { return len(p.expand(e.text())) > 1 }
	certainExcludes := slices.DeleteFunc(resource.all("excludes", "exclude"), dependsOnProfile)
	excludes, _ := p.patterns(certainExcludes)
	keep := func(rel string) bool {
		included := includesAll || matchesAny(includes, rel)
		return included && !matchesAny(excludes, rel)
	}
	text := resource.text("directory")
	for _, dir := range p.expand(text) {
		if !p.isUnknown(dir) {
			p.FS.ReadTreeAndLinks(stage.Abs(p.dir, dir), "a resource that the POM names", keep)
		} else if err := p.claimUnknown(dir, text); err != nil {
			return err
		}
	}
	return nil
}

// antEscaper keeps literal the characters that only doublestar treats as special.
var antEscaper = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// patterns turns Ant patterns into globs. It leaves out any that is unknown, a regular expression or a list.
func (p *project) patterns(elements []*element) (patterns []string, allKnown bool) {
	allKnown = true
	for _, e := range elements {
		for _, pattern := range p.expand(e.text()) {
			if stage.IsSymbolic(pattern) || strings.HasPrefix(pattern, "%") || strings.Contains(pattern, ",") {
				allKnown = false
				continue
			}
			if strings.HasSuffix(pattern, "/") {
				pattern += "**"
			}
			pattern = strings.TrimPrefix(path.Clean(pattern), "/")
			patterns = append(patterns, antEscaper.Replace(pattern))
		}
	}
	return patterns, allKnown
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name)
	})
}
