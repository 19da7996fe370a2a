package plan

// Higher is the release that a write-back leaves its branch to. With the zero value, it writes to the branch.
type Higher struct {
	Follows        string `json:"follows,omitempty" doc:"A higher release, to which the branch is left."`
	FollowsProject string `json:"followsProject,omitempty" doc:"That release's project, if it is another."`
	Unmerged       bool   `json:"followsUnmerged,omitempty" doc:"That release's pull request is still open."`
}

// Name returns what users call the release, or "".
func (h Higher) Name() string {
	if h.FollowsProject == "" {
		return h.Follows
	}
	return h.FollowsProject + " " + h.Follows
}

// Reason says why the branch is left as it is.
func (h Higher) Reason() string {
	if h.Unmerged {
		return h.Name() + ", which is higher, has a pull request open for it; " +
			"until that is merged, the files name neither release"
	}
	return "it follows " + h.Name() + ", which is higher"
}
