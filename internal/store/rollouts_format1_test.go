package store

import (
	"fmt"
	"testing"

	"github.com/holdfast-release/holdfast/internal/event"
	"github.com/holdfast-release/holdfast/internal/testkit"
	"github.com/holdfast-release/holdfast/internal/waves"
)

// storeFormat1 stores a rollout as a binary of format 1 would, with what its audit log has of it.
func storeFormat1(t *testing.T, s *Store, environment string, state waves.State, goal string, kinds ...event.Kind) int64 {
	const insert = "INSERT INTO rollouts (format, project, environment, version, state, revision, starter, goal, " +
		"progress, notes, created_at, due_at, ended_at) VALUES (1, 'shop', ?, 'v2', ?, 1, '', ?, '{}', ?, ?, ?, ?) RETURNING id"
	const notes = `{"Before": {"mesh": "mesh:half-way"}, "Previous": {"ns/a": {"app": "app:half-way"}}}`
	ended := new(Now())
	if !state.HasEnded() {
		ended = nil
	}
	var id int64
	testkit.NoError(t, s.db.Raw(insert, environment, state, goal, notes, Now(), Now(), ended).Scan(&id).Error)
	for _, kind := range kinds {
		subject := event.Subject{Environment: environment, Rollout: id}
		testkit.NoError(t, s.Audit(t.Context(), event.Event{Kind: kind, Project: "shop", Subject: subject}))
	}
	return id
}

func TestARolloutOfFormat1KeepsItsStateAndGetsItsDirection(t *testing.T) {
	s := open(t, testkit.DatabaseURL(t))
	for i, c := range []struct {
		state waves.State
		kinds []event.Kind
		want  string
	}{
		{waves.Running, nil, "forward running"},
		{waves.Paused, nil, "forward paused"},
		{waves.Gated, nil, "forward gated"},
		{waves.Halted, nil, "forward halted"},
		{waves.Halted, []event.Kind{event.RolloutResumed, event.RolloutAborting, event.RolloutHalted}, "abort halted"},
		{waves.Halted, []event.Kind{event.RolloutAborting, event.RolloutResumed}, "forward halted"},
		{waves.Aborting, nil, "abort running"},
		{waves.Aborted, nil, "abort ended"},
		{waves.Completed, nil, "forward ended"},
		{waves.RolledBack, nil, "forward ended"},
	} {
		r, err := s.Rollout(t.Context(), "shop", storeFormat1(t, s, fmt.Sprint("e", i), c.state, "{}", c.kinds...))
		testkit.NoError(t, err)
		testkit.Equal(t, fmt.Sprint(c.state, c.kinds), fmt.Sprint(r.Direction, " ", r.Condition), c.want)
		testkit.Equal(t, "the state", r.State(), c.state)
	}
}

func TestARollbackOfFormat1IsNeverAbortedToHalfOfARollout(t *testing.T) {
	s := open(t, testkit.DatabaseURL(t))
	const goal = `{"back": true, "configured": {"mesh": "mesh:v1", "proxy": ""}, "exact": {"ns/a": {"app": "app:v1"}}}`
	for last, want := range map[event.Kind]string{
		event.RolloutHalted:    "map[mesh:mesh:v1] map[ns/a:map[app:app:v1]]",
		event.RolloutCompleted: "map[mesh:mesh:half-way] map[ns/a:map[app:app:half-way]]",
	} {
		undone := storeFormat1(t, s, string(last), waves.RolledBack, "{}", last)
		r, err := s.Rollout(t.Context(), "shop", storeFormat1(t, s, string(last), waves.Running, goal))
		testkit.NoError(t, err)
		testkit.Equal(t, "the way back after "+string(last), fmt.Sprint(r.Notes.Before, r.Notes.Previous), want)
		testkit.Equal(t, "what it undoes", r.Undoes, undone)
	}
}
