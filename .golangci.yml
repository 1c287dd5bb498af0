version: "2"
run:
  build-tags: [conformance, acceptance]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        public:
          files: ["**/pkg/**", "!$test"]
          deny:
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal, desc: the public packages stand alone}
        lambda:
          files: ["**/handlers/**", "**/internal/resource/**", "**/internal/lifecycle/**", "**/internal/exports/**", "**/internal/aws/**", "**/internal/cfn/template/**", "**/internal/cfn/rewrite/**", "!$test"]
          deny:
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cli, desc: it ships in a Lambda}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/sim, desc: it ships in a Lambda}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/dev, desc: it ships in a Lambda}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile, desc: a Lambda carries no YAML parser}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly, desc: a Lambda carries no YAML parser}
            - {pkg: go.yaml.in/yaml, desc: a Lambda carries no YAML parser}
        shared:
          files: ["**/internal/aws/**", "**/internal/cfn/**", "**/internal/exports/**", "!$test"]
          deny:
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/lifecycle, desc: imports point from the handlers to what they share}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/resource/export, desc: imports point from the handlers to what they share}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/resource/fargateprofile, desc: imports point from the handlers to what they share}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/resource/versionpublisher, desc: imports point from the handlers to what they share}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cli, desc: imports point from the command to what it shares}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/sim, desc: the test rig is not part of the product}
        command:
          files: ["**/cmd/cfnh/**", "**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/sim, desc: the test rig is not part of the product}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/dev, desc: release tools are not part of the product}
        keep:
          files: ["**/internal/cli/keep/**", "!$test"]
          deny:
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cli/check, desc: keep and check share only the forecast}
        check:
          files: ["**/internal/cli/check/**", "!$test"]
          deny:
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cli/keep, desc: keep and check share only the forecast}
        forecast:
          files: ["**/internal/cli/forecast/**", "**/internal/cli/deployed/**", "!$test"]
          deny:
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cli/check, desc: reading and forecasting know nothing of who decides}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cli/keep, desc: reading and forecasting know nothing of who decides}
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/cli/gc, desc: reading and forecasting know nothing of who decides}
        eks:
          files: ["**/internal/resource/**", "**/internal/lifecycle/**", "**/internal/exports/**", "**/internal/aws/**", "!**/internal/resource/fargateprofile/**", "!$test"]
          deny:
            - {pkg: github.com/aws/aws-sdk-go-v2/service/eks, desc: only the Fargate handler calls EKS}
        ssm:
          files: ["**/internal/resource/**", "**/internal/lifecycle/**", "**/internal/aws/**", "!$test"]
          deny:
            - {pkg: github.com/aws/aws-sdk-go-v2/service/ssm, desc: Parameter Store is reached through internal/exports}
        exports:
          files: ["**/internal/resource/**", "**/internal/lifecycle/**", "**/internal/aws/**", "!**/internal/resource/export*/**", "!$test"]
          deny:
            - {pkg: github.com/cfnhandlers/cfnhandlers/internal/exports, desc: it would link SSM's client into another handler}
    staticcheck:
      # ST1005 wants lower-case errors; ours are shown to people and often start with a name.
      checks: [all, -ST1005]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unused-parameter
        - name: var-naming
        - name: receiver-naming
        - name: indent-error-flow
  exclusions:
    paths: [node_modules]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/cfnhandlers/cfnhandlers]
  exclusions:
    paths: [node_modules]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
