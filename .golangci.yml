version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        deciding-packages-reach-nothing:
          files:
            - "**/internal/{version,tree,inputs,plan,matrix,compat,waves,yamledit,consumer,notes}/**"
            - "!$test"
          deny:
            - {pkg: database/sql, desc: deciding packages work on plain values}
            - {pkg: net/http, desc: deciding packages work on plain values}
            - {pkg: os/exec, desc: nothing is executed to reach a verdict}
            - {pkg: gorm.io, desc: deciding packages work on plain values}
            - {pkg: k8s.io/client-go, desc: deciding packages work on plain values}
            - {pkg: github.com/go-git, desc: deciding packages work on plain values}
            - {pkg: github.com/google/go-containerregistry, desc: deciding packages work on plain values}
            - {pkg: github.com/google/go-github, desc: deciding packages work on plain values}
            - {pkg: github.com/holdfast-release/holdfast/internal/config, desc: deciding packages work on plain values}
            - {pkg: github.com/holdfast-release/holdfast/internal/gitrepo, desc: deciding packages work on plain values}
            - {pkg: github.com/holdfast-release/holdfast/internal/github, desc: deciding packages work on plain values}
            - {pkg: github.com/holdfast-release/holdfast/internal/jobs, desc: deciding packages work on plain values}
            - {pkg: github.com/holdfast-release/holdfast/internal/kube, desc: deciding packages work on plain values}
            - {pkg: github.com/holdfast-release/holdfast/internal/registry, desc: deciding packages work on plain values}
            - {pkg: github.com/holdfast-release/holdfast/internal/store, desc: deciding packages work on plain values}
        nothing-imports-the-server:
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/holdfast-release/holdfast/server, desc: imports point from the server inwards}
    errcheck:
      # These close what was only read, or clean up after the result is known.
      exclude-functions: [os.Remove, os.RemoveAll]
    staticcheck:
      # QF1008 would drop an embedded field's name even where it tells a reader which Plan or URL is meant.
      checks: [all, -QF1008]
    misspell:
      locale: UK
      mode: restricted
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
