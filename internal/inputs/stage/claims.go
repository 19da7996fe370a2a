package stage

// Claims is the set of repository files that reach the image, each with the
// reason. Whole folders are held as rules, so that no walk is needed.
type Claims struct {
	files map[string]string
	rules []rule
}

type rule struct {
	match func(path string) bool
	why   string
}

// File claims one file. The first reason given stays.
func (c *Claims) File(path, why string) {
	if c.files == nil {
		c.files = map[string]string{}
	}
	if _, ok := c.files[path]; !ok {
		c.files[path] = why
	}
}

// Rule claims every file that matches.
func (c *Claims) Rule(why string, match func(path string) bool) {
	c.rules = append(c.rules, rule{match: match, why: why})
}

// Why returns the reason for which a file is claimed.
func (c *Claims) Why(path string) (why string, claimed bool) {
	if why, ok := c.files[path]; ok {
		return why, true
	}
	for _, rule := range c.rules {
		if rule.match(path) {
			return rule.why, true
		}
	}
	return "", false
}
