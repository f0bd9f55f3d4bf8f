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

# Build the release binary and name it in KUBEJOIN_BIN, unless that names one already.
build_binary() {
  [[ ! ${KUBEJOIN_BIN:-} ]] || return 0
  step "cargo build --release"
  (cd "$REPO" && cargo build --release --locked)
  KUBEJOIN_BIN=$(cd "$REPO" && realpath -e "${CARGO_TARGET_DIR:-target}/$(rustc --print host-tuple)/release/kubejoin")
  export KUBEJOIN_BIN
}
