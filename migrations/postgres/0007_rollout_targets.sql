-- +goose Up
-- A row whose direction is empty is of format 1, and gets these from its state when it is read.
ALTER TABLE rollouts ADD COLUMN direction TEXT NOT NULL DEFAULT '';
ALTER TABLE rollouts ADD COLUMN condition TEXT NOT NULL DEFAULT '';
ALTER TABLE rollouts ADD COLUMN undone BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE rollouts ADD COLUMN undoes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE rollouts ADD COLUMN target TEXT NOT NULL DEFAULT '{}';

INSERT INTO compatible_migrations (version) VALUES (7);
