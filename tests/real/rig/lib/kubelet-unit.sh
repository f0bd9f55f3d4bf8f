# shellcheck shell=bash
# The kubelet's command line, as systemd builds it from the stock units in tests/real/units.

# env_value NAME FILE...: NAME's last value by EnvironmentFile= rules, which
# expand nothing and treat quotes as special only before any unquoted text.
env_value() {
  local line s value=
  local dq='^"(([^"\]|\\.)*)"?(.*)' sq="^'([^']*)'?(.*)"
  while read -r line; do
    [[ $line =~ ^$1[[:blank:]]*=(.*) ]] || continue
    s=${BASH_REMATCH[1]} value=
    while s=${s#"${s%%[![:blank:]]*}"}; [[ $s ]]; do
      if [[ $s =~ $dq ]]; then
        s=${BASH_REMATCH[3]}
        value+=$(sed -E 's/\\(["\`$])/\1/g' <<<"${BASH_REMATCH[1]}")
      elif [[ $s =~ $sq ]]; then
        s=${BASH_REMATCH[2]} value+=${BASH_REMATCH[1]}
      else
        value+=$(sed -E 's/\\(.)/\1/g' <<<"$s") s=
      fi
    done
  done < <(awk 1 "${@:2}" 2>/dev/null | sed -e :a -e '/\\$/{N;s/\\\n//;ba}')
  printf %s "$value"
}

# Split $1 as ExecStart= splits $VARIABLE, appending to the array argv.
split_words() {
  local i c word='' quote='' started=''
  for ((i = 0; i < ${#1}; i++)); do
    c=${1:i:1}
    if [[ $c == \\ ]]; then i=$((i + 1)) word+=${1:i:1} started=1
    elif [[ $c == "$quote" ]]; then quote=
    elif [[ $quote ]]; then word+=$c
    elif [[ $c == [\"\'] ]]; then quote=$c started=1
    elif [[ $c != [[:space:]] ]]; then word+=$c started=1
    elif [[ $started ]]; then argv+=("$word") word='' started=''
    fi
  done
  [[ ! $started ]] || argv+=("$word")
}

# Fill the arrays argv and environment.
kubelet_command() {
  local name file files=(/dev/null)
  argv=(
    --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf
    --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml
    # Not stock: cgroups are read-only here. These two override the config file.
    --cgroups-per-qos=false --enforce-node-allocatable=)
  for file in /var/lib/kubelet/kubeadm-flags.env /etc/default/kubelet; do
    [[ ! -f $file ]] || files+=("$file")
  done
  for name in KUBELET_KUBEADM_ARGS KUBELET_EXTRA_ARGS; do
    split_words "$(env_value "$name" "${files[@]}")"
  done
  # The 1.28 and 1.29 kubelets want this variable before they take --config-dir.
  name=KUBELET_CONFIG_DROPIN_DIR_ALPHA
  if grep -qs "^$name=" "${files[@]}"; then environment+=("$name=$(env_value "$name" "${files[@]}")"); fi
}
