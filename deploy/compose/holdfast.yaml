# What docker-compose.yaml starts with: it watches one public repository. Changes here apply without a restart.
url: http://localhost:8080
projects:
  - name: trial
    components:
      - name: rest-proxy
        repo: https://github.com/kserve/rest-proxy
        # The registry beside Holdfast is localhost:5000.
        image: kserve/rest-proxy
        build: {target: runtime}
