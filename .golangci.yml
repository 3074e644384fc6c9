version: "2"

run:
  build-tags: [chaos, topology, install]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    # Imports run one way: cmd → services → zk and the adapters in internal → sale and lua.
    depguard:
      rules:
        domain:
          files: ["${base-path}/internal/core/sale/*.go", "${base-path}/lua/*.go", "!$test"]
          list-mode: lax
          deny:
            - { pkg: flashsale/, desc: the bottom layer imports nothing of ours }
            - { pkg: database/sql, desc: the bottom layer does no I/O }
            - { pkg: net/http, desc: the bottom layer does no I/O }
        adapters:
          files: ["${base-path}/internal/**", "${base-path}/zk/**", "${base-path}/web/**"]
          list-mode: lax
          deny:
            - { pkg: flashsale/node, desc: adapters do not import services }
            - { pkg: flashsale/coupon-sync, desc: adapters do not import services }
            - { pkg: flashsale/order-service, desc: adapters do not import services }
        node:
          files: ["${base-path}/node/**"]
          list-mode: lax
          deny:
            - { pkg: flashsale/coupon-sync, desc: services do not import each other }
            - { pkg: flashsale/order-service, desc: services do not import each other }
            - { pkg: flashsale/internal/core/ledger, desc: nodes never talk to SQL }
            - { pkg: database/sql, desc: nodes never talk to SQL }
        coupon-sync:
          files: ["${base-path}/coupon-sync/**"]
          list-mode: lax
          deny:
            - { pkg: flashsale/node, desc: services do not import each other }
            - { pkg: flashsale/order-service, desc: services do not import each other }
        order-service:
          files: ["${base-path}/order-service/**"]
          list-mode: lax
          deny:
            - { pkg: flashsale/node, desc: services do not import each other }
            - { pkg: flashsale/coupon-sync, desc: services do not import each other }
        fiber:
          files:
            - $all
            - "!$test"
            - "!${base-path}/internal/httpapi/**"
            - "!${base-path}/web/*.go"
            - "!${base-path}/node/*.go"
            - "!${base-path}/coupon-sync/*.go"
            - "!${base-path}/order-service/*.go"
            - "!${base-path}/order-service/crowd/route.go"
            - "!${base-path}/cmd/flashsale/service.go"
            - "!${base-path}/bench/servers.go"
          list-mode: lax
          deny:
            - { pkg: github.com/gofiber/fiber, desc: "routes live in the services' top folders, and their conventions in httpapi" }
        product:
          files: ["$all", "!$test", "!${base-path}/e2e/**", "!${base-path}/internal/tools/stack/stacktest/**", "!${base-path}/internal/core/ledger/ledgertest/**"]
          list-mode: lax
          deny:
            - { pkg: flashsale/e2e, desc: test code stays out of the product }
            - { pkg: flashsale/internal/tools/stack/stacktest, desc: test code stays out of the product }
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [flashsale]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
