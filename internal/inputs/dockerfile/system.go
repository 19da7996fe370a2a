package dockerfile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/inputs/stage"
)

var (
	standardPath = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/go/bin", "/usr/local/go/bin"}
	systemDirs   = slices.Concat(standardPath, strings.Fields(`/etc /lib /lib64 /usr/lib /usr/lib64 /usr/include /usr/share/maven /usr/local/lib
		/usr/local/include /usr/local/go /go/pkg /usr/local/share /usr/share/ca-certificates /usr/share/pki /usr/share/keyrings /usr/share/java
		/usr/share/pkgconfig /var/lib/apt /var/cache /opt/java /opt/maven /root/.config /root/.m2 /root/.mavenrc /root/.gitconfig`))
	// homeSettings are looked for in a home folder, which may be anywhere.
	homeSettings = strings.Fields(".config .m2 .mavenrc .gitconfig")
)

// isOwnProgram reports whether a name runs something that the repository supplied or built.
func (r *runner) isOwnProgram(command stage.Command) bool {
	name := command.Args[0]
	if strings.Contains(name, "/") {
		return strings.HasPrefix(name, ".") || command.FS.Stat(command.Path(name)).Exists() || command.FS.IsOutput(command.Path(name))
	}
	return slices.ContainsFunc(append(strings.Split(command.Env["PATH"], ":"), standardPath...), func(dir string) bool {
		return dir != "" && command.FS.Stat(command.Path(path.Join(dir, name))).Mode.IsFile()
	})
}

// readSystem claims files that were put where tools look for settings and libraries.
func (r *runner) readSystem(program string) {
	for _, dir := range systemDirs {
		r.state.fs.ReadTree(dir, fmt.Sprintf("in %s, where `%s` may read it", dir, program), nil)
	}
	for _, p := range r.state.fs.Placements() {
		if slices.ContainsFunc(strings.Split(p.At, "/"), func(name string) bool { return slices.Contains(homeSettings, name) }) {
			r.Counted.Rule(fmt.Sprintf("in a home folder, where `%s` may read it", program), p.Holds)
		}
	}
}
