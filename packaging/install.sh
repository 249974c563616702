#!/bin/sh
# Installs a capture program with its man pages and shell completions.
# usage: install.sh PROGRAM PREFIX [NATIVE]
# NATIVE is the same build for this machine, where PROGRAM is for another.
set -eu
umask 022
program=$1 prefix=$2 native=${3:-$1}
share=$prefix/share

mkdir -p "$prefix/bin" "$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_completions.d"
install -m 755 "$program" "$prefix/bin/capture"
"$native" man "$share/man/man1"
"$native" completion bash >"$share/bash-completion/completions/capture"
"$native" completion zsh >"$share/zsh/site-functions/_capture"
"$native" completion fish >"$share/fish/vendor_completions.d/capture.fish"
