version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [golang.org/x/sys/windows.CloseHandle]
    depguard:
      rules:
        # Data flows one way; see docs/architecture.md.
        vocabulary:
          files: ["**/process/*.go", "**/record/*.go", "**/coverage/*.go", "!$test"]
          deny:
            - {pkg: github.com/capture/capture/internal, desc: the vocabulary and the format stand alone}
        readers:
          files: ["**/internal/timeline/*.go", "**/internal/findings/*.go", "**/internal/diff/*.go", "**/internal/view/**", "!$test"]
          deny:
            - {pkg: github.com/capture/capture/capture, desc: a view reads only the file}
            - {pkg: github.com/capture/capture/internal/source, desc: a view reads only the file}
            - {pkg: github.com/capture/capture/internal/tree, desc: a view reads only the file}
            - {pkg: github.com/capture/capture/internal/inspect, desc: a view reads only the file}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
