# shellcheck shell=bash
# What every part of the rig shares.

export RIG_OUT=/rig/out RIG_NODE_IP=192.0.2.10

fail() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# retry SECONDS COMMAND...
retry() {
  local end=$((SECONDS + $1))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < end)) || return 1
    sleep 0.2
  done
}

# unit_running UNIT
unit_running() { [[ -s /rig/$1.pid ]] && kill -0 "$(<"/rig/$1.pid")" 2>/dev/null; }
unit_stopped() { ! unit_running "$1"; }
