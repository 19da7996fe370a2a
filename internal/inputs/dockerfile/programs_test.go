package dockerfile_test

import (
	"strings"
	"testing"

	"github.com/holdfast-release/holdfast/internal/inputs/dockerfile"
	"github.com/holdfast-release/holdfast/internal/inputs/stage/stagetest"
	"github.com/holdfast-release/holdfast/internal/testkit"
)

// readBy lists what a step reads in a builder stage, or says what about it is not understood.
func readBy(t *testing.T, step string) string {
	t.Helper()
	files := testkit.Files{
		"a.txt": "1", "b": "1", "unrelated": "1", "mvnw": "1", "cat": "1", "apt.conf": "1",
		"go.mod": "module m.test/m", "main.go": "package main", "gen.go": "//go:build ignore\n\npackage main",
		"pom.xml": "<project/>",
	}
	text := "FROM golang AS b\nWORKDIR /src\nCOPY . .\nCOPY apt.conf /etc/\n" +
		"RUN " + step + "\n" +
		"FROM scratch\nCOPY --from=b /out /\n"
	result := read(t, files.With(testkit.Files{"Dockerfile": text}), dockerfile.Build{})
	if why, claimed := result.Counted.Why("unrelated"); claimed {
		return why
	}
	return stagetest.Claimed(&result.Counted, files)
}

func opaque(what string) string { return "in stage `b`, where " + what + " may read it" }

func TestEachProgramByName(t *testing.T) {
	for _, c := range []struct{ names, args, want string }{
		{`: true false set exit umask ulimit sleep pwd uname arch nproc id whoami hostname which date basename dirname
			tr mkdir rmdir rm touch chmod chown chgrp xx-info xx-verify ls du df stat printenv`, "a.txt", ""},
		{"cat cut head tail wc sort uniq file ldd strip upx setcap dos2unix tee", "-x a.txt", "a.txt"},
		{`apk apt apt-get dnf microdnf yum xx-apk xx-apt xx-apt-get update-ca-certificates useradd adduser groupadd
			addgroup`, "b a.txt", "a.txt apt.conf"},
		{"echo printf", "b *.txt > /list", "a.txt"},
		{"test [", "b = c -o -f a.txt", "a.txt"},
		{"cp mv ln install", "a.txt b", "a.txt"},
		{"sh bash ash dash", "-ec 'cat a.txt'", "a.txt"},
		{"env exec time nice command nohup", "A=1 cat a.txt", "a.txt"},
		{"go xx-go ko go-licenses", "build .", "apt.conf go.mod main.go"},
		{"mvn", "package", "apt.conf pom.xml"},
	} {
		for name := range strings.FieldsSeq(c.names) {
			step := "'" + name + "' " + c.args // Without quotes, time is a keyword of the shell.
			testkit.Equal(t, step, readBy(t, step), c.want)
		}
	}
}

func TestProgramArguments(t *testing.T) {
	rewritten := opaque("`go` (/src/go.mod does not come straight from the repository)")
	for step, want := range map[string]string{
		"make":                              opaque("`make`"),
		"/bin/cat a.txt":                    "a.txt",
		"./cat a.txt":                       opaque("`./cat`"),
		"PATH=/src cat a.txt":               opaque("`cat`"),
		"ls > /list":                        opaque("`ls`"),
		"echo *.txt":                        "",
		"cat b":                             "b",
		"cut -d b a.txt":                    "a.txt",
		"apk add --keys-dir=b curl":         "apt.conf b",
		"git rev-parse HEAD":                "",
		"git log -p":                        opaque("`git`"),
		"git apply b":                       opaque("`git`"),
		"java -version":                     "",
		"java -jar b":                       opaque("`java`"),
		"sed -i s/x/y/g a.txt":              "a.txt",
		"sed -e s/x/y/ a.txt":               opaque("`sed`"),
		"sed 'r b' a.txt":                   opaque("`sed`"),
		"cp -t /out a.txt":                  opaque("`cp`"),
		"cp --target-directory /out a.txt":  opaque("`cp`"),
		"cd / && ln -s b /src/link":         "b",
		"sh b":                              opaque("`sh b`"),
		"bash -o pipefail -c 'cat b'":       "b",
		"bash -c 'cat b' name":              opaque("`bash -c`"),
		"command -v make":                   "",
		"env -i cat b":                      opaque("`env -i`"),
		"./mvnw package":                    "apt.conf mvnw pom.xml",
		"sh mvnw package":                   "apt.conf mvnw pom.xml",
		"mvn exec:java":                     opaque("`mvn` (the Maven goal exec:java is not known)"),
		"env GOFLAGS=-tags=ignore go build": "apt.conf gen.go go.mod main.go",

		"go env -w GOFLAGS=-tags=ignore; go build":            "apt.conf gen.go go.mod main.go",
		"go env -w GOFLAGS=-tags=ignore; GOFLAGS=-v go build": "apt.conf go.mod main.go",
		"cp b go.mod; go build":                               rewritten,
		"tee go.mod; go build":                                rewritten,
		"sed -i s/x/y/ go.mod; go build":                      rewritten,
		"<<E\ncat b\nE":                                       "b",
		"<<E\n#!/usr/bin/python3\nE":                          opaque("a script for another interpreter"),
		`["cat", "b"]`:                                        "b",
	} {
		testkit.Equal(t, step, readBy(t, step), want)
	}
}
