-- +goose Up
-- A record's format is that of the newest binary that wrote it. Older binaries leave it alone.
ALTER TABLE releases ADD COLUMN format BIGINT NOT NULL DEFAULT 1;
ALTER TABLE rollouts ADD COLUMN format BIGINT NOT NULL DEFAULT 1;
ALTER TABLE scans ADD COLUMN format BIGINT NOT NULL DEFAULT 1;

CREATE INDEX releases_revision ON releases (project, revision);

CREATE TABLE verifications (
    project    TEXT PRIMARY KEY,
    checked_at DATETIME NOT NULL,
    checked    BIGINT NOT NULL,
    damage     TEXT NOT NULL,
    errors     TEXT NOT NULL
);

CREATE TABLE announcements (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    record TEXT NOT NULL,
    -- The targets that have taken it.
    sent   TEXT NOT NULL,
    due_at DATETIME NOT NULL
);
