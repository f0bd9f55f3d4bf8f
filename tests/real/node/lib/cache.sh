# shellcheck shell=bash
# QEMU and the node's image, each made once from the Debian mirror that apt uses.

readonly SUITE=trixie
TESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
NODE_CACHE=$(realpath -m "${KUBEJOIN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kubejoin}/node")
QEMU=$NODE_CACHE/qemu-$SUITE
# Named after all that goes into it, so that a changed recipe gets a new image.
IMAGE=$NODE_CACHE/image-$({
  echo "$SUITE $API_IP $NODE_IP $POD_IMAGE"
  cat "$TESTS"/{node/lib/image.sh,units/kubelet.service,units/kubelet.service.d/*}
} | sha256sum | cut -c-12)

# bootstrap DIR OPTION...
bootstrap() {
  local mirror
  # shellcheck disable=SC2016 # apt's own placeholder
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  unshare --mount mmdebstrap --mode=root "${@:2}" $SUITE "$1" \
    "deb ${mirror:-http://deb.debian.org/debian} $SUITE main"
}

# cached DIR FUNCTION: unless DIR exists, have FUNCTION fill it.
cached() {
  [[ ! -d $1 ]] || return 0
  say "making $1"
  rm -rf --one-file-system "$1.new"
  mkdir "$1.new"
  logged "$1.log" "$2" "$1.new"
  mv "$1.new" "$1"
}

# QEMU is only unpacked, with its own libraries, so this machine's may be any age.
build_qemu() { bootstrap "$1" --variant=extract --include=qemu-system-x86,qemu-utils; }

cache_is_built() { [[ -d $QEMU && -d $IMAGE ]]; }

build_cache() {
  if cache_is_built; then return; fi
  [[ $EUID == 0 && $(uname -m) == x86_64 ]] || die "making the image needs root on x86_64"
  mkdir -p "$NODE_CACHE"
  exec 9>"$NODE_CACHE/.lock"
  flock 9
  cached "$QEMU" build_qemu
  cached "$IMAGE" build_image
}
