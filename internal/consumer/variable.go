package consumer

import (
	"regexp"
	"strings"
)

var (
	// variableUse has a group for the variable's name, in a shell, make, Tekton, Argo, Jinja or a workflow.
	// The last is for a shell's use of a part of it.
	variableUse = regexp.MustCompile(`\$?\{\{-? *(?:env\.|workflow\.parameters\.)?(\w(?:[\w-]*\w)?) *-?\}\}|` +
		`\$[{(](?:params\.|var\.)?(\w[\w-]*)[})]|\$(\w+)|\$\{(\w+)[%#/]`)
	// extendsUse matches what follows a use that something is added to, and namesImage what precedes a tag.
	extendsUse = regexp.MustCompile(`^["']?(?:-\w|\$[\w{(])`)
	namesImage = regexp.MustCompile(`(?:^|[\s/"'=])[a-z0-9][\w.-]*:v?$`)
)

// usage is what a file does with a variable.
type usage struct {
	uses int
	// asTag counts the uses as the tag of an image whose name is written out.
	asTag int
	// isReworked is set if something is added to it or cut from it, and isTarget if it is built or pushed.
	isReworked, isTarget bool
}

func findUsages(text string) map[string]usage {
	usages := map[string]usage{}
	for _, at := range variableUse.FindAllStringSubmatchIndex(text, -1) {
		start, end := at[0], at[1]
		name := string(variableUse.ExpandString(nil, "$1$2$3$4", text, at))
		isPart := at[len(at)-1] >= 0
		u := usages[name]
		u.uses++
		if start > 0 && strings.IndexByte(":v", text[start-1]) >= 0 &&
			namesImage.MatchString(text[max(0, start-maxContext):start]) {
			u.asTag++
		}
		u.isReworked = u.isReworked || isPart || extendsUse.MatchString(text[end:])
		u.isTarget = u.isTarget || commandAround(text, span{start, end}).isTarget()
		usages[name] = u
	}
	return usages
}

// usageOf returns what the file does with the variable that a word is assigned to.
func (f *finder) usageOf(w *word) usage {
	if w.key.text == "" {
		return usage{}
	}
	return f.usages()[w.key.text]
}

// variableName returns the name of the variable that is all of a word but for a leading v, or "".
func variableName(w *word) string {
	if strings.TrimPrefix(w.read(), "v") != variableMark {
		return ""
	}
	written := strings.TrimPrefix(w.written(), "v")
	use := variableUse.FindStringSubmatch(written)
	if use == nil || use[0] != written {
		return ""
	}
	return strings.Join(use[1:], "")
}

// followsVariables is false where a digest is written out, as that decides whatever the tag is.
func (r *reference) followsVariables() bool {
	// A copy in another registry is meant to get the tag that is copied.
	isCopy := r.left == targetNote && r.relation != ownName
	return (r.left == "" || isCopy) && !r.swapsKeys() && (r.digest == nil || variableName(r.digest) != "")
}

// followVariables gives each reference whose tag or digest is a variable the value that the same file assigns to it.
func (f *finder) followVariables() {
	users := map[string]int{}
	for _, r := range f.references {
		if r.followsVariables() {
			users[variableName(r.tag)]++
			users[variableName(r.digest)]++
		}
	}
	delete(users, "")
	values := f.valuesOf(users)
	for _, r := range f.references {
		if r.left == "" && r.followsVariables() {
			f.follow(r, values, users)
		}
	}
}

// valuesOf returns the values of those of some variables that are assigned once.
func (f *finder) valuesOf(wanted map[string]int) map[string]*word {
	values := map[string]*word{}
	for _, g := range f.groups {
		for _, w := range g.words {
			if wanted[w.key.text] == 0 || strings.Contains(w.text, variableMark) {
				continue
			}
			_, isRepeated := values[w.key.text]
			values[w.key.text] = w
			if isRepeated {
				values[w.key.text] = nil
			}
		}
	}
	return values
}

func (f *finder) follow(r *reference, values map[string]*word, users map[string]int) {
	digest := values[variableName(r.digest)]
	if r.digest != nil && !hexDigest.MatchString(digest.read()) {
		return
	}
	name := variableName(r.tag)
	tag := values[name]
	if tag == nil {
		if digest != nil {
			r.setVersion(r.tag, digest)
			f.used[digest.place()] = true
		}
		return
	}
	addsV := strings.HasPrefix(r.tag.text, "v")
	u := f.usageOf(tag)
	named, _ := f.componentNamed(tag.key.subject)
	isOwn := named.Name == r.component.Name && u.asTag <= users[name] && !u.isReworked
	if u.uses == users[name] || isOwn {
		r.setVersion(tag, digest)
	} else {
		r.inherit(tag)
	}
	if addsV {
		r.Tag = "v" + r.Tag
		r.lacksV = true
	}
	for _, w := range (parts{tag: tag, digest: digest}).words() {
		f.used[w.place()] = true
	}
}
