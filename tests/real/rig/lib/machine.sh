# shellcheck shell=bash
# The isolated machine: loopback only, a copy-on-write /, and read-only sysctls
# and cgroups. That contains accidents; it is no sandbox for hostile commands.

# copy_on_write LOWER TARGET SCRATCH
copy_on_write() {
  local layer
  layer=$(mktemp -d -p "$3")
  mkdir -p "$layer"/{upper,work} "$2"
  mount -t overlay overlay -o "lowerdir=$1,upperdir=$layer/upper,workdir=$layer/work" "$2"
}

# build_root SCRATCH RIG_SOURCE K8S_DIR TREE OUT_DIR: assemble SCRATCH/root.
build_root() {
  local new=$1/root dir dev shared
  mount -t tmpfs tmpfs "$1"
  copy_on_write / "$new" "$1"
  IFS=: read -ra shared <<<"${RIG_SHARE:-}"
  for dir in "${shared[@]}"; do
    [[ $(findmnt -no TARGET -T "$dir") == / ]] || copy_on_write "$dir" "$new$dir" "$1"
  done
  for dir in rig dev run etc/{kubernetes,containerd} var/lib/{kubelet,containerd}; do
    mkdir -p "$new/$dir"
    mount -t tmpfs -o mode=755 tmpfs "$new/$dir"
  done

  mkdir -p "$new"/rig/{k8s,out,old,cp/pki} "$new"/{dev/{pts,shm},usr/lib/systemd/system}
  cp -r "$2"/{bin,lib} "$new/rig"
  cp "$2/containerd.toml" "$new/etc/containerd/config.toml"
  cp -r "$2/../units/." "$new/usr/lib/systemd/system"
  mount --bind -o ro "$3" "$new/rig/k8s"
  cp -a "$4/." "$new/rig/tree"
  mount --bind "$5" "$new/rig/out"
  cp "$RIG_CA_DIR"/ca.{crt,key} "$new/rig/cp/pki"

  for dev in null zero full random urandom tty kmsg; do cp -a "/dev/$dev" "$new/dev"; done
  cp -P /dev/{fd,stdin,stdout,stderr} "$new/dev"
  chmod 1777 "$new/dev/shm"
  mount -t devpts -o newinstance,ptmxmode=666 devpts "$new/dev/pts"
  ln -s pts/ptmx "$new/dev/ptmx"
  mount -t proc proc "$new/proc"
  mount -t sysfs sysfs "$new/sys"
  # On cgroup v2, kubeadm's preflight makes and removes an empty cgroup, in the first such mount that it finds.
  # This one stays writable for that. The kubelet knows only /sys/fs/cgroup.
  mkdir "$new/rig/cgroup"
  [[ ! -e /sys/fs/cgroup/cgroup.controllers ]] || mount --rbind /sys/fs/cgroup "$new/rig/cgroup"
  mount --rbind /sys/fs/cgroup "$new/sys/fs/cgroup"
}

enter_root() {
  cd "$1" || return
  pivot_root . rig/old
  umount -l /rig/old
  rm -rf /etc/{default,sysconfig}/kubelet /var/lib/kubejoin
}

set_up_network() {
  hostname worker
  ip link set lo up
  ip address add "$RIG_NODE_IP/24" dev lo
  ip route add default dev lo # only so that the node can discover its address
  echo 1 >/proc/sys/net/ipv4/ip_forward
  rm -f /etc/{hosts,resolv.conf}
  printf '127.0.0.1 localhost\n%s worker\n' "$RIG_NODE_IP" >/etc/hosts
  echo 'nameserver 127.0.0.1' >/etc/resolv.conf
}

# Cover the file $1 with the text on standard input.
cover_file() { cat >"/rig/cover-${1##*/}" && mount --bind "/rig/cover-${1##*/}" "$1"; }

# Sysctls and cgroups are shared with the host: freeze them, and show the
# kubelet plain files that already hold the values it would write.
freeze_kernel_settings() {
  local dir setting
  mount --bind -o ro /proc/sys /proc/sys
  findmnt -Rrno TARGET /sys | while read -r dir; do mount -o remount,bind,ro "$dir"; done
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    cover_file "/proc/sys/${setting%=*}" <<<"${setting#*=}"
  done
  {
    echo 'Filename Type Size Used Priority'
    [[ ! ${RIG_SWAP:-} ]] || echo '/swapfile file 1048572 0 -2'
  } | cover_file /proc/swaps
}

# install_programs VERSION
install_programs() {
  local tool
  # Preflight wants these on PATH, though a join does no real work with them.
  for tool in conntrack crictl ebtables ethtool iptables socat; do ln -s /bin/true "/rig/bin/$tool"; done
  # Ansible and Puppet may bring their own PATH, and ask PID 1 for its name.
  ln -sf /rig/bin/* /usr/bin
  ln -sf /rig/bin/runc /usr/local/sbin
  install -D /rig/bin/cni-loopback /opt/cni/bin/loopback
  printf systemd >/proc/1/comm
  export PATH=/rig/bin:$PATH
  rig-install "$1" kubeadm kubelet
}
