package doctor

import (
	"context"

	"github.com/holdfast-release/holdfast/internal/config"
)

// overlapChecks warns of each place to which two projects write.
func overlapChecks(c *config.Config) (checks []check) {
	for _, overlap := range c.Overlaps() {
		checks = append(checks, check{"shared-target", overlap.Place, func(context.Context) Finding {
			return Finding{Status: Warning, Message: overlap.Message, Remedy: overlap.Remedy}
		}})
	}
	return checks
}
