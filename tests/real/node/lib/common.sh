# shellcheck shell=bash
# What every part of the real node shares. The addresses and the name are in the image too.

export API_IP=192.0.2.1 NODE_IP=192.0.2.10 POD_IMAGE=localhost/busybox:rig
export NODE_TIMEOUT=${NODE_TIMEOUT:-600}

say() { echo "${0##*/}: $*" >&2; }

die() {
  say "$*"
  exit 125
}

# retry COMMAND...
retry() {
  local end=$((SECONDS + NODE_TIMEOUT))
  until "$@" </dev/null &>/dev/null; do
    ((SECONDS < end)) || return 1
    sleep 1
  done
}

# logged FILE COMMAND...: in a job, because `COMMAND || ...` would switch off errexit within it.
logged() {
  "${@:2}" &>"$1" &
  wait $! || { tail -n 20 "$1" >&2 && die "$2 failed, see $1"; }
}

# post PATH: create the object on standard input.
post() { node-api "$1" -H 'Content-Type: application/json' -d @-; }

boot_id() { on-node cat /proc/sys/kernel/random/boot_id </dev/null; }

# booted OLD_BOOT_ID
booted() {
  local id
  id=$(boot_id) && [[ $id != "$1" ]] &&
    [[ $(on-node systemctl is-system-running </dev/null || :) == @(running|degraded) ]]
}

# Now and then an emulated processor gets no timer interrupts, and the boot never reaches systemd.
boot_is_stuck() {
  grep -qs 'Possible timer handling issue' "$NODE_LOGS/console.log" && ! grep -qF 'systemd[1]' "$NODE_LOGS/console.log"
}

# wait_for_boot OLD_BOOT_ID
wait_for_boot() {
  local end=$((SECONDS + NODE_TIMEOUT))
  until booted "$1" 2>/dev/null; do
    if ((SECONDS >= end)) || ! kill -0 "$(<"$NODE_DIR/machine.pid")" 2>/dev/null; then
      tail -n 20 "$NODE_LOGS"/{console,qemu}.log >&2
      say "the node did not start up"
      return 1
    fi
    if boot_is_stuck; then
      say "the kernel is stuck, so the machine starts again"
      kill "$(<"$NODE_DIR/qemu.pid")" || :
    fi
    sleep 2
  done
}
