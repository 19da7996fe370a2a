-- +goose Up
CREATE TABLE test_results (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    project  TEXT NOT NULL,
    name     TEXT NOT NULL,
    passed   BOOLEAN NOT NULL,
    digests  TEXT NOT NULL,
    url      TEXT NOT NULL,
    reporter TEXT NOT NULL,
    at       DATETIME NOT NULL
);
CREATE INDEX test_results_project ON test_results (project, id);
