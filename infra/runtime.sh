#!/usr/bin/env bash
# Usage: runtime.sh bun|deno VERSION
# Keeps a runtime on the PATH that is at least that version. Otherwise installs it from npm into .tools/.
set -euo pipefail
name=$1 wanted=$2
tools="$(dirname "$0")/../.tools/$name"

found=$("$name" -v 2>/dev/null | tr -dc '0-9.' || true)
[[ $(printf '%s\n' "$wanted" "${found:-0}" | sort -V | head -1) == "$wanted" ]] && exit

echo "Installing $name $wanted into .tools/"
mkdir -p "$tools"
npm install --loglevel error --prefix "$tools" "$name@$wanted"
