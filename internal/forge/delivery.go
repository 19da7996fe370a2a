package forge

import "time"

// Delivery is a webhook that was accepted. Its payload is not kept: it only ever says "look now".
type Delivery struct {
	ID          int64     `json:"id"`
	GUID        string    `json:"guid"`
	Event       string    `json:"event"`
	Repo        string    `json:"repo"`
	Ref         string    `json:"ref"`
	PullRequest int       `json:"pullRequest,omitempty"`
	Outcome     string    `json:"outcome"`
	ReceivedAt  time.Time `json:"receivedAt"`
}
