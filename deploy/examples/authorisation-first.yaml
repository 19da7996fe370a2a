# Authorisation before odh-model-controller.
#
#   holdfast -c deploy/examples/authorisation-first.yaml impact v1.1.0 --env prod
#
# The controller looks for the authorisation set-up only while it starts. If that
# arrives a moment later, its reconciles fail until it is restarted. The gates need
# deploy/rbac-checks.yaml. To release, point repo and image at your own forks.
projects:
  - name: model-serving
    components:
      - name: authorino-operator
        repo: https://github.com/Kuadrant/authorino-operator
        image: quay.io/kuadrant/authorino-operator
        controller: true

      - name: odh-model-controller
        repo: https://github.com/opendatahub-io/odh-model-controller
        image: quay.io/opendatahub/odh-model-controller
        controller: true
        # Published and rolled out after the operator.
        needs: [authorino-operator]
        # Held until all of these are there. With readAtStart, pods that are older
        # than the prerequisite are restarted once, even if their image stays.
        gates:
          - {crd: authconfigs.authorino.kuadrant.io, readAtStart: true}
          - object: {apiVersion: operator.authorino.kuadrant.io/v1beta1, kind: Authorino, namespace: auth, name: authorino}
            readAtStart: true
          - deployment: auth/authorino

    environments:
      # With no configMap, Holdfast sets the images on the Deployments itself.
      - name: prod
        kubeconfig: prod.kubeconfig
        namespaces: [opendatahub, auth]
