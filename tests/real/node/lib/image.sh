# shellcheck shell=bash
# The recipe of the node's image: Debian with systemd, containerd, a bridge network and Puppet.
# Kubernetes is not in it, so one image serves every release.

readonly PACKAGES=(systemd systemd-sysv udev dbus kmod procps iproute2 openssh-server sudo
  python3 curl ca-certificates containerd runc containernetworking-plugins iptables conntrack
  ethtool socat busybox-static initramfs-tools zstd linux-image-cloud-amd64 puppet-agent)

# put FILE: write standard input to FILE below $root.
put() { install -D -m 644 /dev/stdin "$root$1"; }

configure_system() {
  put /etc/hostname <<<worker
  put /etc/hosts <<<$'127.0.0.1 localhost\n'"$NODE_IP worker"
  put /etc/resolv.conf <<<"nameserver $API_IP"
  put /etc/fstab <<<'/dev/vda / ext4 defaults 0 0'
  put /etc/machine-id < <(tr -d - </proc/sys/kernel/random/uuid)
  put /etc/systemd/network/eth0.network <<UNIT
[Match]
Name=eth0
[Network]
Address=$NODE_IP/24
Gateway=$API_IP
LinkLocalAddressing=no
UNIT
  # An emulated node on a busy host can miss systemd's usual 90 seconds.
  put /etc/systemd/system.conf.d/slow.conf <<<$'[Manager]\nDefaultTimeoutStartSec=600\nDefaultDeviceTimeoutSec=600'
  chroot "$root" systemctl enable systemd-networkd containerd ssh
  chroot "$root" systemctl mask serial-getty@ttyS0.service getty@tty1.service getty-static.service \
    {apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim}.timer
}

# What Kubernetes' installation guide and packages leave on a machine.
configure_for_kubernetes() {
  put /etc/modules-load.d/kubernetes.conf <<<$'overlay\nbr_netfilter'
  put /etc/sysctl.d/kubernetes.conf <<<$'net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1'
  put /etc/containerd/config.toml <<'TOML'
version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true
TOML
  mkdir -p "$root"/{opt/cni,etc/kubernetes/manifests}
  ln -s /usr/lib/cni "$root/opt/cni/bin"
  put /etc/cni/net.d/10-bridge.conflist <<'JSON'
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0",
  "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.0.0/22"}}]}
JSON
  put /etc/default/kubelet <<<KUBELET_EXTRA_ARGS=
  cp -r "$TESTS/units/." "$root/usr/lib/systemd/system"
}

# build_pod_image SCRATCH: an image archive of the static busybox, which idles as pause does.
build_pod_image() (
  mkdir -p "$1"/layer/bin
  cd "$1" || return
  cp "$root/usr/bin/busybox" layer/bin
  chroot layer /bin/busybox --install -s /bin
  tar -C layer -cf layer.tar bin
  jq -n --arg id "sha256:$(sha256sum layer.tar | cut -c-64)" '{architecture: "amd64", os: "linux",
    config: {Env: ["PATH=/bin"], Cmd: ["sh", "-c", "trap exit TERM INT; sleep 2147483647 & wait"]},
    rootfs: {type: "layers", diff_ids: [$id]}}' >config.json
  jq -n --arg tag "$POD_IMAGE" '[{Config: "config.json", RepoTags: [$tag], Layers: ["layer.tar"]}]' >manifest.json
  tar -c manifest.json config.json layer.tar | put /usr/local/share/busybox-image.tar
)

# build_image DIR
build_image() {
  local root=$1/root
  umask 022
  # shellcheck disable=SC2016 # mmdebstrap gives each hook the root as $1
  bootstrap "$root" --variant=apt --include="${PACKAGES[*]}" \
    --essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
    --essential-hook='echo MODULES=list >"$1/etc/initramfs-tools/conf.d/rig"' \
    --essential-hook='printf "%s\n" virtio_pci virtio_blk ext4 >"$1/etc/initramfs-tools/modules"'
  configure_system
  configure_for_kubernetes
  build_pod_image "$1/pod"
  ssh-keygen -q -t ed25519 -N '' -C real-node -f "$1/key"
  put /root/.ssh/authorized_keys <"$1/key.pub"
  touch "$root"/{etc,var}/.updated # nothing is left for the first boot to update

  cp "$root"/boot/vmlinuz-* "$1/kernel"
  cp "$root"/boot/initrd.img-* "$1/initrd"
  mke2fs -q -t ext4 -E lazy_itable_init=0 -d "$root" "$1/disk.raw" 20G
  rm -rf --one-file-system "$root" "$1/pod"
}
