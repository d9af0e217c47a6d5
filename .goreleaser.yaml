# `make release` runs this, and sets the variables. Nothing here depends on the
# commit, since the release's commit is made afterwards, to hold the archives' hashes.
version: 2
project_name: andon

before:
  hooks:
    - go run ./test/manuals .build/manuals {{ .Env.VERSION }}

builds:
  - main: ./cmd/andon
    env: [CGO_ENABLED=0, GOFLAGS=, GOWORK=off]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=false]
    mod_timestamp: "{{ .Env.SOURCE_DATE_EPOCH }}"
    ldflags:
      - -s -w
      - -X {{ .ModulePath }}/internal/cli.stampedVersion={{ .Env.VERSION }}
      - -X {{ .ModulePath }}/internal/cli.stampedAction={{ .Env.REPOSITORY }}@{{ .Env.VERSION }}

archives:
  - name_template: andon_{{ .Os }}_{{ .Arch }}
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - src: LICENSE
        info: &text {owner: root, group: root, mode: 0644, mtime: "{{ .Env.SOURCE_DATE }}"}
      - {src: README.md, info: *text}
      - {src: .build/manuals/completions/*, dst: completions, info: *text}
      - {src: .build/manuals/man/*, dst: man, info: *text}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

# .ci/publish tags and uploads.
release:
  disable: true
