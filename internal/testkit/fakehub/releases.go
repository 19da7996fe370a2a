package fakehub

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Release is a GitHub release.
type Release struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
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
	release.ID = int64(len(c.Releases) + 1)
	release.URL = c.web("/releases/tag/%s", release.Tag)
	c.Releases = append(c.Releases, release)
	return http.StatusCreated, release
}

// editRelease changes the fields that the request has.
func editRelease(c call) (int, any) {
	id, _ := strconv.Atoi(c.PathValue("id"))
	if id < 1 || id > len(c.Releases) {
		return http.StatusNotFound, notFound
	}
	release := c.Releases[id-1]
	if err := json.NewDecoder(c.Body).Decode(&release); err != nil || release.Prerelease && release.Latest == "true" {
		return http.StatusUnprocessableEntity, refusal("Validation Failed")
	}
	c.Releases[id-1] = release
	return http.StatusOK, release
}
