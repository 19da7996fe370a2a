projects:
  - name: modelmesh
    components:
      - name: mesh
        repo: mesh
        image: REGISTRY/sample/mesh
        configKey: modelMeshImage
        publish: &promote
          via: promote
          from: "REGISTRY/ci/{{.Component}}:sha-{{.Commit}}"
      - name: adapter
        repo: adapter
        image: REGISTRY/sample/adapter
        configKey: storageHelperImage
        publish: *promote
      - name: proxy
        repo: proxy
        image: REGISTRY/sample/proxy
        configKey: restProxy.image
        publish: *promote
      - name: controller
        repo: controller
        image: REGISTRY/sample/controller
        publish: *promote
