-- Rows as they are stored at schema 2. Never edit them: users' databases will not change either.
INSERT INTO rollouts (project, environment, version, state, revision, starter, goal, progress, notes, created_at, due_at, ended_at) VALUES (
    'modelmesh',
    'staging',
    'v1.2.0',
    'halted',
    4,
    'demo',
    '{"components":[{"name":"mesh","image":"registry.example/sample/mesh","tag":"v1.0.0","digest":"sha256:8de31294a01e57b2ad257d8d8d74e22c5d64bbe5d3dc43b57126abb9530e72bf","commit":"0d2b43d18b2295a83473c4a9e65c501cd01c6124"},{"name":"adapter","image":"registry.example/sample/adapter","tag":"v1.1.0-rc1","digest":"sha256:ef3babcff763480791ebbe78fa587f1b9f13fb60be251976fa6f0140e29deff8","commit":"797530fade99ddae1c2f8843e027cab8dd01443a"},{"name":"proxy","image":"registry.example/sample/proxy","tag":"v1.2.0","digest":"sha256:236c42e43e92472ebc3b44d030453ff93a6c7cf987b50f8d524febef81f1d07d","commit":"cd96d3358542fb0d59a43c7f14574e7de873af0c"},{"name":"controller","image":"registry.example/sample/controller","tag":"v1.2.0","digest":"sha256:59a78c3c74cc8b9251b179123d0ba9184c970c560d04498c142d3b180691e865","commit":"390b8e452ce9151ee693bfb10cecad1d54f610de"}],"controller":"controller","configured":{"mesh":"modelMeshImage"}}',
    '{"phase":"resuming","from":"v1.0.0","predicted":2,"waves":[{"workloads":["serving/triton"],"pods":2,"extra":{"pods":1},"role":"canary","status":[{"key":"serving/triton","replicas":2,"ready":0,"old":2,"done":false,"failure":"ImagePullBackOff"}],"startedAt":"2026-12-25T09:23:13Z"}],"planned":[],"held":1,"error":"ImagePullBackOff","events":[{"at":"2026-12-25T09:23:13Z","message":"halted"}],"findings":[]}',
    '{"Done":["serving/controller"],"Settled":true,"Before":{"mesh":"registry.example/sample/mesh:v0.9.0"},"Previous":{"serving/triton":{"mm":"registry.example/sample/mesh:v0.9.0"}},"WritesConfig":true,"Resumed":true,"Generations":7,"FailingSince":"2026-12-25T09:23:13Z"}',
    '2026-12-25 09:23:13.000001+00:00',
    '2026-12-25 09:23:13.000001+00:00',
    NULL
);
INSERT INTO environments (project, name, standing, error, seen_at) VALUES (
    'modelmesh',
    'staging',
    '{"release":"v1.2.0","uses":[{"component":"adapter","reference":"registry.example/sample/adapter@sha256:ef3babcff763480791ebbe78fa587f1b9f13fb60be251976fa6f0140e29deff8","pods":10,"workloads":["serving/mlserver","serving/openvino","serving/torchserve","serving/triton","serving/triton-large"],"managed":true},{"component":"controller","reference":"registry.example/sample/controller:v1.2.0","pods":1,"workloads":["serving/controller"],"managed":false},{"component":"mesh","reference":"registry.example/sample/mesh@sha256:8de31294a01e57b2ad257d8d8d74e22c5d64bbe5d3dc43b57126abb9530e72bf","pods":12,"workloads":["serving/custom","serving/mlserver","serving/openvino","serving/torchserve","serving/triton","serving/triton-large"],"managed":true},{"component":"proxy","reference":"registry.example/sample/proxy@sha256:adff772f82db295f59bd0cd11a9b53d61c94ad4b03f4f92e494403d6baad841e","pods":12,"workloads":["serving/custom","serving/mlserver","serving/openvino","serving/torchserve","serving/triton","serving/triton-large"],"managed":true}],"drift":[],"findings":[]}',
    '',
    '2026-12-25 09:23:13.112696+00:00'
);
