package fakehub

import (
	"net/http"
	"slices"
	"unicode/utf8"
)

// Release is a GitHub release.
type Release struct {
	Tag        string `json:"tag_name"`
	Body       string `json:"body"`
	Prerelease bool   `json:"prerelease"`
	Latest     string `json:"make_latest"`
	URL        string `json:"html_url"`
}

func getRelease(c call) (int, any) {
	if at := slices.IndexFunc(c.Releases, func(r Release) bool { return r.Tag == c.PathValue("tag") }); at >= 0 {
		return http.StatusOK, c.Releases[at]
	}
	return http.StatusNotFound, notFound
}

func createRelease(c call) (int, any) {
	release := decode[Release](c)
	exists := slices.ContainsFunc(c.Releases, func(r Release) bool { return r.Tag == release.Tag })
	if exists || utf8.RuneCountInString(release.Body) > 125_000 {
		return http.StatusUnprocessableEntity, refusal("Validation Failed")
	}
	if c.ref("refs/tags/"+release.Tag) == "" {
		c.git.Git("tag", release.Tag, "HEAD") // GitHub makes a missing tag on the default branch.
	}
	release.URL = c.web("/releases/tag/%s", release.Tag)
	c.Releases = append(c.Releases, release)
	return http.StatusCreated, release
}
