package config

import "regexp"

// Secret says where a secret is: in an environment variable, or in a file. It never holds one.
type Secret struct{ Env, File string }

// IsSet reports whether the configuration names a place.
func (s Secret) IsSet() bool { return s != Secret{} }

var variablePattern = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

// secret checks a pair of keys such as tokenEnv and tokenFile.
// It never repeats the value, which may be the secret itself.
func (c *checker) secret(at, key, variable string, file *string) {
	c.path(file)
	if variable != "" && !variablePattern.MatchString(variable) {
		c.problemf(join(at, key+"Env"),
			"%sEnv takes the name of an environment variable, in capitals, and not the secret itself", key)
	}
	if variable != "" && *file != "" {
		c.problemf(join(at, key+"File"), "%[1]sEnv and %[1]sFile are both set: keep one", key)
	}
}
