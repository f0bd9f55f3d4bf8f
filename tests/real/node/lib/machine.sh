# shellcheck shell=bash
# The virtual machine, on a copy-on-write disk, and the ways to reach it.

# Both addresses mean the same on both sides. QEMU listens on the node's, and
# shows the node each caller's source, which must not be the node's own.
set_up_network() {
  ip link set lo up
  ip address add "$API_IP/32" dev lo
  ip route add local "$NODE_IP" dev lo src "$API_IP"
  ip route add default dev lo # only so that kubeadm can discover an address
}

# qemu PROGRAM ARGUMENT...: replaces the calling shell.
qemu() {
  local lib=$QEMU/usr/lib/x86_64-linux-gnu
  exec "$lib/ld-linux-x86-64.so.2" --library-path "$lib" "$QEMU/usr/bin/$1" "${@:2}"
}

# machine KERNEL_ARGUMENTS QEMU_OPTION...: replaces the calling shell.
machine() {
  qemu qemu-system-x86_64 -L "$QEMU/usr/share/qemu" -L "$QEMU/usr/share/seabios" \
    -machine q35 -nodefaults -no-user-config -display none -smp "${NODE_CPUS:-2}" -m "${NODE_MEMORY:-3072}" \
    -kernel "$IMAGE/kernel" -append "console=ttyS0 $1" "${@:2}"
}

# /dev/kvm can open and yet run no guest, so see a kernel get as far as its disk.
kvm_works() {
  [[ -w /dev/kvm ]] || return
  local pid end=$((SECONDS + 10))
  machine panic=-1 -accel kvm -cpu host -no-reboot -serial stdio </dev/null &>"$NODE_LOGS/kvm.log" &
  pid=$!
  while ((SECONDS < end)) && kill -0 $pid 2>/dev/null; do sleep 0.2; done
  kill $pid 2>/dev/null || :
  grep -q 'Unable to mount root' "$NODE_LOGS/kvm.log"
}

write_access_files() {
  cat >"$NODE_DIR/ssh_config" <<CONFIG
User root
IdentityFile "$IMAGE/key"
IdentitiesOnly yes
BatchMode yes
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
LogLevel ERROR
ConnectTimeout 60
ServerAliveInterval 15
ServerAliveCountMax 8
ControlMaster auto
ControlPath $NODE_DIR/ssh
ControlPersist yes
CONFIG
  cat >"$NODE_DIR/inventory.ini" <<INI
[workers]
worker ansible_host=$NODE_IP ansible_user=root ansible_ssh_args="-F $NODE_DIR/ssh_config"
[workers:vars]
ansible_python_interpreter=/usr/bin/python3
ansible_pipelining=true
ansible_ssh_timeout=60
INI
}

# aborted_before_systemd STATUS: without KVM, QEMU now and then fails an assertion while the kernel probes its devices.
aborted_before_systemd() { (($1 == 134)) && ! grep -qF 'systemd[1]' "$NODE_LOGS/console.log"; }

# keep_running KERNEL_ARGUMENTS QEMU_OPTION...: each reboot gets a new QEMU, and a new console.log.
keep_running() {
  while (machine "$@" -no-reboot -pidfile "$NODE_DIR/qemu.pid" -serial "file:$NODE_LOGS/console.log") ||
    aborted_before_systemd $?; do
    cat "$NODE_LOGS/console.log" >>"$NODE_LOGS/earlier-consoles.log"
    : >"$NODE_LOGS/console.log"
  done
}

# start_node K8S_BIN_DIR
start_node() {
  local accel=(-accel 'tcg,thread=multi' -cpu Nehalem) port forwards='' files=(kubeadm kubelet)
  if kvm_works; then accel=(-accel kvm -cpu host); fi
  say "booting with ${accel[1]%%,*}"
  for port in 22 10250; do forwards+=,hostfwd=tcp:$NODE_IP:$port-$NODE_IP:$port; done
  [[ ! -x $1/crictl ]] || files+=(crictl)
  tar -C "$1" --dereference --owner=0 --group=0 --mode=755 -cf "$NODE_DIR/k8s.tar" "${files[@]}"
  (qemu qemu-img create -q -f qcow2 -F raw -b "$IMAGE/disk.raw" "$NODE_DIR/disk.qcow2")
  keep_running 'root=/dev/vda rw net.ifnames=0 mitigations=off no_timer_check nowatchdog fsck.mode=skip' \
    "${accel[@]}" -initrd "$IMAGE/initrd" -device virtio-rng-pci \
    -drive "file=$NODE_DIR/disk.qcow2,if=virtio,cache=unsafe" \
    -drive "file=$NODE_DIR/k8s.tar,if=virtio,format=raw,readonly=on" \
    -netdev "user,id=net,ipv6=off,net=${NODE_IP%.*}.0/24,host=$API_IP$forwards" \
    -device virtio-net-pci,netdev=net,romfile= </dev/null &>"$NODE_LOGS/qemu.log" &
  echo $! >"$NODE_DIR/machine.pid"
  write_access_files
}

# prepare_node K8S_BIN_DIR: leave the node as installing the packages does. The
# kubelet is enabled, and restarts every ten seconds for want of a config.
prepare_node() {
  # Before 1.31 kubeadm insists on crictl.
  if [[ ! -x $1/crictl && $("$1/kubeadm" version -o short) == v1.@([12]?|30).* ]]; then
    on-node ln -s /bin/true /usr/bin/crictl
  fi
  on-node bash -eux <<SCRIPT
tar -C /usr/bin -xf /dev/vdb
ctr -n k8s.io images import /usr/local/share/busybox-image.tar
ctr -n k8s.io images tag --force $POD_IMAGE $(<"$NODE_DIR/cp/pause-image") \
  \$(containerd config dump | grep -o '[a-z0-9.]*/pause:[0-9.]*')
systemctl enable --now kubelet
SCRIPT
}
