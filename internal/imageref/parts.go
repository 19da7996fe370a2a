package imageref

import (
	"path"
	"strings"
)

// SplitTag reads a tag field of Helm or Kustomize, which may hold "tag@digest". The result has no name.
func SplitTag(text string) Ref {
	var ref Ref
	ref.Tag, ref.Digest, _ = strings.Cut(text, "@")
	return ref
}

// TagWithDigest returns what SplitTag reads: the tag, and the digest if there is one.
func (r Ref) TagWithDigest() string {
	if r.Digest == "" {
		return r.Tag
	}
	return r.Tag + "@" + r.Digest
}

// JoinName returns the name of an image whose registry, which may be "", is written apart from its repository.
func JoinName(registry, repository string) string { return path.Join(registry, repository) }

// OnDockerHub reports whether an image name stands for a repository on Docker Hub.
func OnDockerHub(image string) bool {
	host, _ := HostAndPath(image)
	return host == dockerHub
}
