version: "2"

run:
  build-tags: [servers]

linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, nilerr, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unused-parameter
        - name: error-strings
        - name: error-naming
        - name: var-naming
        - name: unreachable-code
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
    staticcheck:
      dot-import-whitelist: [github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/baum-pipelines/baum]
