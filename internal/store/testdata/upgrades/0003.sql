-- Rows as they are stored at schema 3. Never edit them: users' databases will not change either.
INSERT INTO test_results (project, name, passed, digests, url, reporter, at) VALUES (
    'modelmesh',
    'smoke',
    true,
    '{"adapter":"sha256:45836352502944270b3dba023c44de01f24f3e7c7676da8308294de6dc6defcb","controller":"sha256:bfb46f19617b68c13d374971e69a339c498e4e84befe5de73d487c193f0d46f5","mesh":"sha256:8de31294a01e57b2ad257d8d8d74e22c5d64bbe5d3dc43b57126abb9530e72bf","proxy":"sha256:adff772f82db295f59bd0cd11a9b53d61c94ad4b03f4f92e494403d6baad841e"}',
    '',
    'sample-ci',
    '2026-12-25 09:23:12.246183+00:00'
);
