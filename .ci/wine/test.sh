#!/bin/sh
# Cross-compiles the tests and runs them under Wine. Arguments go to "go test".
set -eu
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
# The prefix is this run's alone, so stopping its server stops nobody else's programs.
export WINEPREFIX="$work/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
trap 'wineserver -k || true; wineserver -w; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

mkdir "$WINEPREFIX"
wine wineboot --init >"$work/log" 2>&1 || { cat "$work/log" && exit 1; }
wine winecfg -v win10
x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" .ci/wine/bcryptprimitives.c
# Wine's own services would otherwise start under a test, and hold its output open.
wineserver -w
wineserver -p
wine cmd /c exit </dev/null >/dev/null 2>&1

export GOOS=windows GOARCH=amd64 CGO_ENABLED=0
"${GO:-go}" build -o "$WINEPREFIX/drive_c/capture/" ./cmd/capture
# Wine 8 lacks the call that os.RemoveAll tries first, which would fail every test that has a temporary folder.
echo 'package windows; func init() { TestDeleteatFallback = true }' >"$work/wine.go"
printf '{"Replace": {"%s": "%s"}}' "$("${GO:-go}" env GOROOT)/src/internal/syscall/windows/wine.go" "$work/wine.go" >"$work/overlay.json"
[ $# -gt 0 ] || set -- ./...
CAPTURE_TEST_BIN='C:\capture' "${GO:-go}" test -overlay "$work/overlay.json" -exec wine "$@"
