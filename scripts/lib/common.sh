# shellcheck shell=bash
# Shared by the scripts in this folder.

REPO=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=${KUBEJOIN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kubejoin}
export REPO CACHE

step() { printf '==> %s\n' "$*" >&2; }

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Print the comment at the top of the running script.
usage() {
  sed -n '2,/^set /s/^# \?//p' "$0" >&2
  exit 2
}
