package consumer

import (
	"regexp"
	"strings"
)

// variableUse has a group for the variable's name, in a shell, make, Tekton, Jinja or a workflow.
// A last group is set if a suffix follows.
var variableUse = regexp.MustCompile(
	`(?:\$?\{\{-? *(?:env\.)?(\w+) *-?\}\}|\$[{(](?:params\.|var\.)?(\w+)[})]|\$(\w+))(["']?-\w)?`)

// variables are the uses of a file's variables, by name.
type variables struct {
	uses       map[string]int
	isSuffixed map[string]bool
}

func findVariables(text string) variables {
	v := variables{uses: map[string]int{}, isSuffixed: map[string]bool{}}
	for _, use := range variableUse.FindAllStringSubmatch(text, -1) {
		name := use[1] + use[2] + use[3]
		v.uses[name]++
		v.isSuffixed[name] = v.isSuffixed[name] || use[4] != ""
	}
	return v
}

// variableName returns the name of the variable that is all of a word, or "".
func variableName(w *word) string {
	if w.read() != variableMark {
		return ""
	}
	use := variableUse.FindStringSubmatch(w.written())
	if use == nil || use[0] != w.written() {
		return ""
	}
	return use[1] + use[2] + use[3]
}

// followVariables gives each reference whose tag is a variable the value that the same file assigns to it.
func (f *finder) followVariables() {
	users := map[string][]*reference{}
	for _, r := range f.references {
		if name := variableName(r.tag); name != "" && r.left == "" && r.digest == nil && !r.swapsKeys() {
			users[name] = append(users[name], r)
		}
	}
	values := map[string][]*word{}
	for _, g := range f.groups {
		for _, w := range g.words {
			if users[w.key.text] != nil && !strings.Contains(w.text, variableMark) {
				values[w.key.text] = append(values[w.key.text], w)
			}
		}
	}
	for name, references := range users {
		if len(values[name]) != 1 {
			continue
		}
		value := values[name][0]
		named, _ := f.componentNamed(value.key.subject)
		for _, r := range references {
			if f.variables().uses[name] == len(references) || named.Name == r.component.Name {
				r.setVersion(value, nil)
			} else {
				r.inherit(value)
			}
		}
		f.used[value.place()] = true
	}
}
