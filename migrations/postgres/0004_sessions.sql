-- +goose Up
CREATE TABLE sessions (
    hash       TEXT PRIMARY KEY,
    -- A browser's session, or a link that starts one.
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);
CREATE INDEX audit_records_action ON audit_records (action);
