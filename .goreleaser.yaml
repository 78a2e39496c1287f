version: 2
project_name: baum

builds:
  - &build
    id: baum
    main: ./cmd/baum
    binary: baum
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/baum-pipelines/baum/engine/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: baum-cluster
    main: ./cmd/baum-cluster
    binary: baum-cluster

archives:
  - id: baum
    ids: [baum]
    name_template: "baum_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides: &zip
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - pipelines/japanese-vowels/main.hcl
      - pipelines/japanese-vowels/*.parquet
  - id: baum-cluster
    ids: [baum-cluster]
    name_template: "baum-cluster_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides: *zip
    files: [LICENSE, docs/cluster.md]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
