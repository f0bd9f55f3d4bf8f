# shellcheck shell=bash
# Installers for the scripts in this folder. Each does nothing when its work is done.

# The oldest Rust that the crate supports. Releases are built with it too.
RUST_VERSION=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' "$REPO/Cargo.toml")
RUST_PREFIX=$CACHE/rust-$RUST_VERSION

debian_has() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# debian_packages PACKAGE...: fails, naming the packages, if it cannot install them.
debian_packages() {
  local package missing=() sudo=()
  for package; do debian_has "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  step "installing ${missing[*]}"
  if ! command -v apt-get >/dev/null || ! "${sudo[@]}" "$REPO/scripts/lib/apt-install" "${missing[@]}"; then
    echo "${0##*/}: could not install these Debian packages, which takes root and apt-get: ${missing[*]}" >&2
    return 1
  fi
}

# python_env NAME REQUIREMENTS_FILE [PYTHON]: a virtualenv at CACHE/NAME. Several files may fill one.
python_env() {
  local env=$CACHE/$1
  if cmp -s "$2" "$env/${2##*/}" && [[ -x $env/bin/python ]]; then return; fi
  step "installing ${2##*/} in $env"
  [[ -x $env/bin/python && -x $env/bin/pip ]] || "${3:-python3}" -m venv --clear "$env" ||
    fail "could not make a virtualenv: Python 3.11 or later is needed, with its venv module"
  "$env/bin/pip" install --quiet --disable-pip-version-check --upgrade -r "$2"
  cp "$2" "$env"
}

# conda_env PREFIX NAME=VERSION...: programs from conda-forge, in PREFIX/bin.
conda_env() {
  local spec complete=1
  for spec in "${@:2}"; do
    compgen -G "$1/conda-meta/${spec/=/-}*.json" >/dev/null || complete=''
  done
  [[ ! $complete ]] || return 0
  step "installing ${*:2}"
  rm -rf "$1"
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
  else
    python_env venv-rattler "$REPO/scripts/lib/requirements-rattler.txt"
    "$CACHE/venv-rattler/bin/python" "$REPO/scripts/lib/conda_install.py" "$@" ||
      fail "could not install ${*:2} from conda-forge. Put micromamba on PATH and try again."
  fi
}

# The newest ansible-core needs a newer Python than Debian 12 has. With an old one, pip would pick an old release.
newest_ansible() {
  conda_env "$CACHE/python-3.14" python=3.14
  python_env venv-ansible "$REPO/tests/requirements-ansible.txt" "$CACHE/python-3.14/bin/python"
}

other_architecture() { if [[ $(uname -m) == x86_64 ]]; then echo aarch64; else echo x86_64; fi; }

pinned_rust() {
  conda_env "$RUST_PREFIX" "rust=$RUST_VERSION" "rust-std-$(other_architecture)-unknown-linux-gnu=$RUST_VERSION"
}

# pinned_cargo ARGUMENT...: its own target folder spares the everyday build a rebuild.
pinned_cargo() {
  (cd "$REPO" && PATH=$RUST_PREFIX/bin:$PATH CARGO_TARGET_DIR=$CACHE/target-pinned cargo "$@")
}

cross_linker() {
  local architecture libc=amd64
  architecture=$(other_architecture)
  [[ $architecture == x86_64 ]] || libc=arm64
  command -v "$architecture-linux-gnu-gcc" >/dev/null ||
    debian_packages "gcc-${architecture/_/-}-linux-gnu" "libc6-dev-$libc-cross"
}

# unpack_debian SUITE PACKAGE FOLDER: the files of a package from any Debian suite, without installing it.
unpack_debian() {
  step "unpacking $2 of Debian $1"
  local work mirror
  mkdir -p "$CACHE"
  # Beside the folder, so that it appears whole or not at all.
  work=$(mktemp -d "$3.XXXXXX")
  mkdir -p "$work"/{lists/partial,cache}
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$work/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o APT::Sandbox::User=root -o Acquire::Retries=3)
  (cd "$work" && "${apt[@]}" update && "${apt[@]}" download "$2/$1" && dpkg -x ./*.deb files && mv files "$3")
  rm -rf "$work"
  [[ -d $3 ]]
}

# Debian 12 has Puppet 7. The agent of Debian 13 runs on the same Ruby, so it is only unpacked.
puppet_8() { [[ -d $CACHE/puppet-8 ]] || unpack_debian trixie puppet-agent "$CACHE/puppet-8"; }

# containerd_from NAME SUITE...: the containerd of the first suite that has one which runs here, in CACHE/NAME.
containerd_from() {
  local folder=$CACHE/$1 suite
  [[ ! -d $folder ]] || return 0
  for suite in "${@:2}"; do
    if unpack_debian "$suite" containerd "$folder" && "$folder/usr/bin/containerd" --version >&2; then return 0; fi
    rm -rf "$folder"
  done
  return 1
}

# Debian 12 has containerd 1.6. No stable release has 2.x, and a version pinned in sid would soon be gone.
other_containerds() { containerd_from containerd-1.7 trixie && containerd_from containerd-2 sid testing; }

# Installing Docker would change this machine's runtime and firewall.
unpacked_docker() { [[ -d $CACHE/docker ]] || unpack_debian trixie docker.io "$CACHE/docker"; }
