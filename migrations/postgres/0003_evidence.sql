-- +goose Up
CREATE TABLE test_results (
    id       BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project  TEXT NOT NULL,
    name     TEXT NOT NULL,
    passed   BOOLEAN NOT NULL,
    digests  TEXT NOT NULL,
    url      TEXT NOT NULL,
    reporter TEXT NOT NULL,
    at       TIMESTAMPTZ NOT NULL
);
CREATE INDEX test_results_project ON test_results (project, id);
