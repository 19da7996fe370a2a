-- +goose Up
-- A release that an older binary stored is frozen when a configuration with its project is first opened.
ALTER TABLE releases ADD COLUMN frozen BOOLEAN NOT NULL DEFAULT FALSE;
-- The repository and the branch of its write-back, by which releases that share one find each other.
ALTER TABLE releases ADD COLUMN write_back_key TEXT NOT NULL DEFAULT '';

CREATE INDEX releases_not_frozen ON releases (project) WHERE NOT frozen;
CREATE INDEX releases_across_projects ON releases (version_key) WHERE holds_version;

INSERT INTO compatible_migrations (version) VALUES (6);
