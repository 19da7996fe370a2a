# A value that was renamed: KServe v0.16.0 calls RawDeployment "Standard".
#
#   holdfast -c deploy/examples/renamed-value.yaml check v0.16.0 --env prod
#
# An operator that writes the new name to an InferenceService that has the old one is
# refused by a webhook that takes that for a change of mode. The rule below lists such
# objects before the upgrade, and those with the new name before a rollback.
# Listing them needs deploy/rbac-checks.yaml.
projects:
  - name: serving
    components:
      # Stands for your own operator, which writes InferenceServices.
      - name: operator
        repo: https://github.com/example/model-operator
        image: ghcr.io/example/model-operator
        controller: true

    changedValues:
      - component: operator
        since: v0.16.0 # Its first version that writes the new name.
        apiVersion: serving.kserve.io/v1beta1
        kind: InferenceService
        annotation: serving.kserve.io/deploymentMode
        value: RawDeployment
        becomes: Standard
        because: The operator will write Standard, and KServe's webhook may refuse the change.
        remedy: Make these services again with Standard, or override this once the webhook takes both names.

    # Distributions differ, so each environment says what its KServe knows.
    compatibility:
      - component: operator
        versions: ">=0.16.0"
        requiresCapabilities: [standard-mode]
        because: It writes Standard, which some builds of KServe do not know.

    environments:
      - name: prod
        kubeconfig: prod.kubeconfig
        namespaces: [model-operator, models]
        provides: [standard-mode]
      - name: vendor-build # Here v0.16.0 is refused.
        kubeconfig: vendor.kubeconfig
        namespaces: [model-operator, models]
