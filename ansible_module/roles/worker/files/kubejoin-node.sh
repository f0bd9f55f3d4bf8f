#!/bin/sh
# The role's steps on a node, in shell so that the node needs no Python.
# Every path and command comes from kubejoin's response, through the environment:
#
#   MARKER, HEALTH_URL, DAEMON_RELOAD                      one value each
#   LEFTOVERS, UNITS, STATE_FILES                          one item a line
#   JOIN_TIMEOUT, HEALTH_TIMEOUT, HEALTH_PERIOD            seconds
#
# Usage: kubejoin-node.sh STEP [ARGUMENT...]
set -fu
IFS='
'

# systemd restarts a dead kubelet every 10 seconds, so by now it has died three times.
DOWN_LIMIT=25
# The role knows it as worker_status_join_failed.
STATUS_JOIN_FAILED=3

now() { cut -d. -f1 /proc/uptime; }

hide_tokens() { sed -E 's/[a-z0-9]{6}\.[a-z0-9]{16}/[token]/g'; }

unit_log() {
  echo "The last log lines of $1:"
  if command -v journalctl >/dev/null; then
    # Usage text and stack traces would push the cause out of view.
    journalctl -u "$1" -n 20000 -o cat --no-pager 2>&1 |
      grep -Ev '^([[:space:]]|$|goroutine |created by |[^ ]+\(.*\)$)' | tail -n 20 | hide_tokens
  else
    echo "(none: this node has no journalctl)"
  fi
}

kubelet_runs() { systemctl is-active --quiet kubelet >/dev/null; }

# With no endpoint, or nothing to call it with, systemd's word has to do.
kubelet_answers() {
  if [ -z "$HEALTH_URL" ]; then
    return 0
  elif command -v curl >/dev/null; then
    curl -fgs -m 2 --noproxy '*' -o /dev/null "$HEALTH_URL"
  elif command -v wget >/dev/null; then
    http_proxy='' timeout 2 wget -q -O /dev/null "$HEALTH_URL"
  fi
}

# Counts the seconds without a kubelet in `down`, and succeeds once they are too many.
kubelet_is_dead() {
  kubelet_runs || down=$((down + 1))
  [ "$down" -ge "$DOWN_LIMIT" ] || [ "$down" -ge "$HEALTH_TIMEOUT" ]
}

# A kubelet can answer and then die late in its start-up, so it must stay healthy for a while.
await_health() {
  down=0 healthy_since='' deadline=$(($(now) + HEALTH_TIMEOUT))
  until kubelet_is_dead; do
    if kubelet_runs && kubelet_answers; then
      healthy_since=${healthy_since:-$(now)}
      [ $(($(now) - healthy_since)) -lt "$HEALTH_PERIOD" ] || return 0
    else
      healthy_since=''
      [ "$(now)" -lt "$deadline" ] || break
    fi
    sleep 1
  done
  return 1
}

remove_all() {
  for file in $1; do rm -f -- "$file" || return; done
}

clean_up() {
  for file in $LEFTOVERS; do
    if [ -e "$file" ]; then
      systemctl stop kubelet && remove_all "$LEFTOVERS" || return
    fi
  done
  rm -f -- "$MARKER"
}

restart_units() {
  [ "$DAEMON_RELOAD" != yes ] || systemctl daemon-reload || return
  for unit in $UNITS; do
    if [ "$unit" = kubelet ] && [ -n "$STATE_FILES" ]; then
      systemctl stop kubelet && remove_all "$STATE_FILES" && systemctl start kubelet || return
    elif ! systemctl restart "$unit"; then
      # The callers show the kubelet's.
      [ "$unit" = kubelet ] || unit_log "$unit"
      return 1
    fi
  done
}

kubelet_was_started() { grep -q '^\[kubelet' "$output"; }

# kubeadm is content with a kubelet that registers its node and then dies. Only systemd is asked,
# since before the join HEALTH_URL rests on a guess at the cluster's kubelet config.
kubelet_survives_join() {
  kubelet_was_started || return 0
  HEALTH_URL=''
  await_health && return
  echo "The kubelet did not stay up after the join."
  return 1
}

# Waits for kubeadm, which by itself would wait minutes for a kubelet that cannot start.
watch_join() {
  down=0 deadline=$(($(now) + JOIN_TIMEOUT))
  while kill -0 "$kubeadm" 2>/dev/null; do
    if [ "$(now)" -ge "$deadline" ]; then
      echo "kubeadm was stopped after $JOIN_TIMEOUT seconds (worker_join_timeout)."
      kill "$kubeadm"
      break
    elif kubelet_was_started && kubelet_is_dead; then
      echo "kubeadm was stopped because the kubelet does not stay up."
      kill "$kubeadm"
      break
    fi
    sleep 1
  done
  wait "$kubeadm" 2>/dev/null
}

# join COMMAND...
step_join() {
  clean_up && restart_units && systemctl enable kubelet || return
  output=$(mktemp) && : >"$MARKER" || return
  trap 'rm -f "$output"' EXIT
  "$@" </dev/null >"$output" 2>&1 &
  kubeadm=$!
  # On a lost connection the marker stays, and the next run settles the join.
  trap 'kill "$kubeadm"; exit 1' HUP INT TERM
  watch_join
  status=$?
  trap 'exit 1' HUP INT TERM
  if [ "$status" = 0 ] && kubelet_survives_join; then
    rm -f -- "$MARKER"
  else
    echo "kubeadm ended with status $status. Its last lines:"
    grep . "$output" | tail -n 40 | hide_tokens
    unit_log kubelet
    clean_up
    return 1
  fi
}

# settle [--dry-run]: on a node that has credentials and a marker, keep the join if the kubelet works.
step_settle() {
  [ $# -gt 0 ] || systemctl start kubelet || return 1
  if ! await_health; then
    echo "The join had failed."
    return "$STATUS_JOIN_FAILED"
  fi
  [ $# -gt 0 ] || rm -f -- "$MARKER" || return 1
  echo "The join had succeeded."
}

step_restart() {
  restart_units && await_health && return
  unit_log kubelet
  return 1
}

# token TTL KUBECONFIG [FLAG...]: prints the join command, or else the reason without a token.
step_token() {
  ttl=$1 kubeconfig=$2
  shift 2
  printed=$(kubeadm token create --print-join-command --ttl "$ttl" --kubeconfig "$kubeconfig" "$@" 2>&1) &&
    printf '%s\n' "$printed" | grep '^kubeadm join ' && return
  printf '%s\n' "$printed" | hide_tokens
  return 1
}

# run COMMAND...
step_run() { "$@"; }

step=$1
shift
"step_$step" "$@" 2>&1
