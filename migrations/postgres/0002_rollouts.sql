-- +goose Up
CREATE TABLE rollouts (
    id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project     TEXT NOT NULL,
    environment TEXT NOT NULL,
    version     TEXT NOT NULL,
    state       TEXT NOT NULL,
    revision    BIGINT NOT NULL,
    starter     TEXT NOT NULL,
    goal        TEXT NOT NULL,
    progress    TEXT NOT NULL,
    notes       TEXT NOT NULL,
    created_at  TIMESTAMPTZ NOT NULL,
    due_at      TIMESTAMPTZ NOT NULL,
    ended_at    TIMESTAMPTZ
);
CREATE UNIQUE INDEX rollouts_one_at_a_time ON rollouts (project, environment) WHERE ended_at IS NULL;
CREATE INDEX rollouts_environment ON rollouts (project, environment, id);

CREATE TABLE environments (
    project  TEXT NOT NULL,
    name     TEXT NOT NULL,
    standing TEXT NOT NULL,
    error    TEXT NOT NULL,
    seen_at  TIMESTAMPTZ,
    PRIMARY KEY (project, name)
);
