-- Rows as they are stored at schema 4. Never edit them: users' databases will not change either.
INSERT INTO sessions (hash, kind, name, role, expires_at) VALUES (
    '13c49aa4e416f7a6e0f164f9aa999c65b7fbfb6d4d06329a2602997f8cf10985',
    'browser',
    'oidc:ada@example.com',
    'manager',
    '2999-01-01 00:00:00+00:00'
);
