version: "2"

run:
  build-tags: [conformance]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, modernize, nolintlint, revive, rowserrcheck, unconvert]
  exclusions:
    # Unchecked printing and closing.
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [denny, wirte] # The misspellings that spawn-agent's tests catch.
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
    depguard:
      rules:
        core-is-pure:
          files: ["**/core/**", "!$test"]
          deny:
            - { pkg: os, desc: "core takes values and returns values, so that its rules can be tested as properties" }
            - { pkg: net$, desc: "core does no I/O" }
            - { pkg: net/http, desc: "core does no I/O" }
            - { pkg: database/sql, desc: "a store belongs to the plugin that uses it" }
            - { pkg: log, desc: "core returns errors, and its caller decides what may be logged" }
            - { pkg: github.com/clawcrew/clawcrew/tools, desc: "core knows nothing of the host" }
        headcrab-stands-alone:
          files: ["**/headcrab/**", "!**/tools/**"]
          deny:
            - { pkg: github.com/clawcrew/clawcrew/spawnagent, desc: "each plugin installs without the others" }
            - { pkg: github.com/clawcrew/clawcrew/fleetmind, desc: "each plugin installs without the others" }
            - { pkg: os, desc: "Headcrab keeps no files" }
            - { pkg: net, desc: "Headcrab makes no network call" }
        headcrab-logs-only-coarse-fields:
          files: ["**/headcrab/internal/hooks/**", "**/headcrab/internal/config/**", "!$test"]
          deny:
            - { pkg: log, desc: "log through the telemetry package, whose types cannot carry a user's text" }
        spawnagent-stands-alone:
          files: ["**/spawnagent/**", "!**/tools/**"]
          deny:
            - { pkg: github.com/clawcrew/clawcrew/headcrab, desc: "each plugin installs without the others" }
            - { pkg: github.com/clawcrew/clawcrew/fleetmind, desc: "each plugin installs without the others" }
        fleetmind-stands-alone:
          files: ["**/fleetmind/**", "!**/tools/**"]
          deny:
            - { pkg: github.com/clawcrew/clawcrew/headcrab, desc: "each plugin installs without the others" }
            - { pkg: github.com/clawcrew/clawcrew/spawnagent, desc: "each plugin installs without the others" }
        verify-knows-no-tasks:
          files: ["**/tools/verify/**"]
          deny:
            - { pkg: github.com/clawcrew/clawcrew/core/task, desc: "the judge takes commits, paths and a policy, so that it can judge a change that no task made" }
            - { pkg: github.com/clawcrew/clawcrew/core/plan, desc: "the caller turns a plan's branch into a commit and a policy" }
            - { pkg: github.com/clawcrew/clawcrew/core/prompt, desc: "the judge returns a report, and its caller words that for a model" }
            - { pkg: github.com/clawcrew/clawcrew/core/pull, desc: "the judge returns a report, and its caller words that for a forge" }
            - { pkg: github.com/clawcrew/clawcrew/core/outbox, desc: "the judge tells nobody but its caller" }
            - { pkg: github.com/clawcrew/clawcrew/fleetmind, desc: "the plugin stands on this library, which must work without a ledger" }
            - { pkg: github.com/clawcrew/clawcrew/tools/bridge, desc: "this library must work without OpenClaw" }
        ledger-knows-no-git:
          files: ["**/fleetmind/internal/ledger/**", "!$test"]
          deny:
            - { pkg: github.com/clawcrew/clawcrew/tools/verify, desc: "the ledger stores records, and the engine joins them to a repository" }
            - { pkg: github.com/clawcrew/clawcrew/fleetmind/internal/taskgit, desc: "the ledger stores records, and the engine joins them to a repository" }
        config-sends-nothing:
          files: ["**/fleetmind/internal/config/**", "!$test"]
          deny:
            - { pkg: github.com/clawcrew/clawcrew/fleetmind/internal/notify, desc: "every package reads the config, so it must not bring the code that sends along" }
        tools-start-the-test-bed:
          files: ["**/tools/**", "!$test"]
          deny:
            - { pkg: github.com/clawcrew/clawcrew/fleetmind/testbed, desc: "the tools must build while a plugin is broken; start the test bed through tools/internal/testbed" }
        aws-in-one-package:
          files: ["$all", "!$test", "!**/fleetmind/internal/ledger/dynamo/**", "!**/fleetmind/testbed/**"]
          deny:
            - { pkg: github.com/aws, desc: "only the dynamo package knows AWS, so that every rule holds on both stores" }
        nats-in-one-package:
          files: ["$all", "!$test", "!**/fleetmind/internal/notify/natsbus/**", "!**/fleetmind/testbed/**"]
          deny:
            - { pkg: github.com/nats-io, desc: "only the natsbus package knows NATS, so that the services work without it" }
        sqlite-in-one-package:
          files: ["$all", "!$test", "!**/fleetmind/internal/ledger/sqlite/**"]
          deny:
            - { pkg: modernc.org/sqlite, desc: "only the sqlite package knows SQLite, so that every rule holds on both stores" }

formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      reformat-tags: false

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
