# KServe's controller with its agent and router: three images from one repository.
#
#   holdfast -c deploy/examples/kserve.yaml check v0.16.0 --env prod
#
# It guards against two controllers at once. In a rolling upgrade without leader
# election, the old and the new controller each write their own sidecar images, and
# pods multiply. Holdfast refuses such an upgrade, and halts one in which a template
# flips back. To release, point repo and image at your own fork.
projects:
  - name: kserve
    components:
      # The lead of an environment with a configMap is its controller.
      - name: controller
        repo: https://github.com/kserve/kserve
        image: kserve/kserve-controller
        lead: true

      # These two need no configKey: Holdfast finds their images in the JSON of
      # inferenceservice-config, the agent's under agent, logger and batcher alike.
      - name: agent
        repo: https://github.com/kserve/kserve
        image: kserve/agent
        build: {dockerfile: agent.Dockerfile}

      - name: router
        repo: https://github.com/kserve/kserve
        image: kserve/router
        build: {dockerfile: router.Dockerfile}

    # An example of a team's own policy, not a statement by KServe.
    compatibility:
      - component: controller
        versions: ">=0.16.0"
        requires: {agent: ">=0.15.0", router: ">=0.15.0"}
        because: We support sidecars that are at most one minor version behind.

    environments:
      - name: prod
        kubeconfig: prod.kubeconfig
        namespaces: [models] # The ConfigMap's namespace is looked at too.
        configMap: {namespace: kserve, name: inferenceservice-config}
        budget: {workloads: 2, nvidia.com/gpu: 2}
