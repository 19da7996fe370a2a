package fakehub

import (
	"net/http"
	"unicode/utf8"
)

// Status is a commit's status.
type Status struct {
	Commit      string `json:"-"`
	State       string `json:"state"`
	Context     string `json:"context"`
	Description string `json:"description"`
}

func listStatuses(c call) (int, any) {
	var statuses []Status
	for _, status := range c.Statuses {
		if status.Commit == c.PathValue("sha") {
			statuses = append(statuses, status)
		}
	}
	return http.StatusOK, paged(c, statuses)
}

func createStatus(c call) (int, any) {
	status := decode[Status](c)
	status.Commit = c.PathValue("sha")
	if utf8.RuneCountInString(status.Description) > 140 {
		return http.StatusUnprocessableEntity, refusal("Validation Failed")
	}
	c.Statuses = append(c.Statuses, status)
	return http.StatusCreated, status
}
