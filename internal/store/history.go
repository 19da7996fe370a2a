package store

import (
	"context"
	"sync"

	"github.com/holdfast-release/holdfast/internal/plan"
	"github.com/holdfast-release/holdfast/internal/version"
)

// historyMark changes with every write to a project's releases, by any process.
type historyMark struct{ Releases, Revisions int64 }

type cachedHistory struct {
	mark    historyMark
	history plan.History
}

// histories spares each scan and each page the decoding of every release.
type histories struct {
	mutex  sync.Mutex
	cached map[string]cachedHistory
}

// History returns what planning needs of every release that holds its version.
// The result is shared, and must not be modified.
func (s *Store) History(ctx context.Context, project string) (plan.History, error) {
	if s.histories == nil {
		return s.readHistory(ctx, project) // What a transaction sees may be rolled back.
	}
	var mark historyMark
	err := s.db.WithContext(ctx).Model(&Release{}).
		Select("COUNT(*) AS releases, COALESCE(SUM(revision), 0) AS revisions").
		Where("project = ?", project).Scan(&mark).Error
	if err != nil {
		return nil, err
	}
	s.histories.mutex.Lock()
	defer s.histories.mutex.Unlock()
	cached := s.histories.cached[project]
	if cached.mark != mark {
		if cached.history, err = s.readHistory(ctx, project); err != nil {
			return nil, err
		}
		s.histories.cached[project] = cachedHistory{mark: mark, history: cached.history}
	}
	return cached.history, nil
}

func (s *Store) readHistory(ctx context.Context, project string) (plan.History, error) {
	var rows []Release
	err := s.db.WithContext(ctx).Select("version", "state", "imported", "write_back_key", "shipped").
		Where("project = ? AND holds_version", project).Find(&rows).Error
	if err != nil {
		return nil, err
	}
	var past []plan.Past
	for _, row := range rows {
		v, err := version.Parse(row.Version)
		if err != nil {
			return nil, err
		}
		past = append(past, plan.Past{
			Version: v, State: row.State, Imported: row.Imported, WriteBackKey: row.WriteBackKey, Shipped: row.Shipped,
		})
	}
	return plan.NewHistory(past), nil
}
