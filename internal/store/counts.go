package store

import "context"

// StateCount is how many of a project's releases or rollouts are in a state.
type StateCount struct {
	Project, State string
	Count          int
}

// CountReleases counts all releases by project and state.
func (s *Store) CountReleases(ctx context.Context) ([]StateCount, error) {
	return countByState[Release](ctx, s)
}

// CountRollouts counts all rollouts by project and state.
func (s *Store) CountRollouts(ctx context.Context) ([]StateCount, error) {
	return countByState[Rollout](ctx, s)
}

func countByState[T any](ctx context.Context, s *Store) (counts []StateCount, err error) {
	err = s.db.WithContext(ctx).Model(new(T)).
		Select("project, state, COUNT(*) AS count").Group("project, state").Scan(&counts).Error
	return counts, err
}
