-- Rows as they are stored at schema 5. Never edit them: users' databases will not change either.
INSERT INTO verifications (project, checked_at, checked, damage, errors) VALUES (
    'modelmesh',
    '2026-12-25 09:23:13.000001+00:00',
    8,
    '[{"kind":"git-tag-moved","component":"proxy","release":"v1.2.0","message":"the tag has moved"}]',
    '[]'
);
INSERT INTO announcements (record, sent, due_at) VALUES (
    '{"id":1,"at":"2026-12-25T09:23:13Z","actor":"demo","action":"release.publish","project":"modelmesh","subject":"v1.2.0"}',
    '["chat"]',
    '2020-01-01 00:00:00+00:00'
);
