-- +goose Up
CREATE TABLE compatible_migrations (
    version BIGINT PRIMARY KEY
);

CREATE TABLE releases (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    project       TEXT NOT NULL,
    version       TEXT NOT NULL,
    version_key   TEXT NOT NULL,
    state         TEXT NOT NULL,
    -- A cancelled release that made no tag gives its version back.
    holds_version BOOLEAN NOT NULL,
    imported      BOOLEAN NOT NULL,
    revision      BIGINT NOT NULL,
    proposer      TEXT NOT NULL,
    request       TEXT NOT NULL,
    plan          TEXT NOT NULL,
    progress      TEXT NOT NULL,
    shipped       TEXT,
    created_at    DATETIME NOT NULL,
    due_at        DATETIME NOT NULL,
    published_at  DATETIME
);
CREATE UNIQUE INDEX releases_version ON releases (project, version_key) WHERE holds_version;
CREATE INDEX releases_project ON releases (project, id);
CREATE INDEX releases_due ON releases (due_at) WHERE state = 'running';

CREATE TABLE scans (
    project   TEXT NOT NULL,
    repo      TEXT NOT NULL,
    requested BIGINT NOT NULL,
    done      BIGINT NOT NULL,
    result    TEXT,
    error     TEXT NOT NULL,
    seen_at   DATETIME,
    PRIMARY KEY (project, repo)
);

CREATE TABLE deliveries (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    guid        TEXT NOT NULL UNIQUE,
    event       TEXT NOT NULL,
    repo        TEXT NOT NULL,
    ref         TEXT NOT NULL,
    pull_request BIGINT NOT NULL,
    outcome     TEXT NOT NULL,
    received_at DATETIME NOT NULL
);

CREATE TABLE tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT NOT NULL UNIQUE,
    role       TEXT NOT NULL,
    hash       TEXT NOT NULL UNIQUE,
    created_at DATETIME NOT NULL
);

CREATE TABLE audit_records (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    at      DATETIME NOT NULL,
    actor   TEXT NOT NULL,
    action  TEXT NOT NULL,
    project TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL
);
