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

crate_version() { sed -n 's/^version = "\(.*\)"/\1/p' "$REPO/Cargo.toml"; }

need_cargo() { command -v cargo >/dev/null || fail "cargo is not on PATH: install Rust, with rustup for example"; }

# build_binary release|debug: build it and name it in KUBEJOIN_BIN, unless that names one already.
build_binary() {
  [[ ! ${KUBEJOIN_BIN:-} ]] || return 0
  step "building the $1 binary"
  (cd "$REPO" && cargo build --profile "${1/debug/dev}" --locked)
  KUBEJOIN_BIN=$(cd "$REPO" && realpath -e "${CARGO_TARGET_DIR:-target}/$(rustc --print host-tuple)/$1/kubejoin")
  export KUBEJOIN_BIN
}
