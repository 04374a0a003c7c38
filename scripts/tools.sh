# shellcheck shell=bash
# shellcheck disable=SC2030,SC2031 # cross_cargo runs in a subshell, so that its PATH does not last.
# Installs what the tests and the builds need, under .tools/. Source it from the project's root.

TOOLS="$PWD/.tools"
mkdir -p "$TOOLS"
# Where rustup cannot add a target, conda-forge supplies this version of Rust with it.
CONDA_RUST=1.96.0
# The oldest macOS that a binary runs on. The wheels' tags in packaging/pack.py name the same.
export MACOSX_DEPLOYMENT_TARGET=13.0

apt_install() {
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -q
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -q "$@"
}

need_packages() {
  if [ "$(uname -s)" = Darwin ]; then need_homebrew_packages; else need_debian_packages; fi
}

need_homebrew_packages() {
  local brew
  brew=$(brew --prefix)
  brew install --quiet coreutils findutils gnu-sed openssl@3 mariadb postgresql@17 pgbouncer
  export CHROMIUM="${CHROMIUM:-/Applications/Google Chrome.app/Contents/MacOS/Google Chrome}"
  [ -x "$CHROMIUM" ] || brew install --quiet --cask google-chrome
  export GNU_PATH="$brew/opt/openssl@3/bin" POSTGRES_PREFIX="${POSTGRES_PREFIX:-$brew/opt/postgresql@17}"
  for formula in coreutils findutils gnu-sed; do GNU_PATH="$GNU_PATH:$brew/opt/$formula/libexec/gnubin"; done
  # Without a locale, PostgreSQL's server refuses to start there.
  export PATH="$brew/opt/openssl@3/bin:$brew/sbin:$PATH" LC_ALL=C
}

need_debian_packages() {
  local missing=()
  [ -x /usr/sbin/mariadbd ] || missing+=(mariadb-server)
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
  [ -x /usr/sbin/pgbouncer ] || missing+=(pgbouncer)
  python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
  for pair in npm:npm /usr/bin/time:time openssl:openssl git:git cc:build-essential unshare:util-linux ps:procps zsh:zsh \
    ssh-keygen:openssh-client chromium:chromium; do
    command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

host_target() {
  rustc --print host-tuple
}

has_standard_library() {
  [ -d "$(rustc --print target-libdir --target "$1")" ]
}

# Sets GUEST_BIN to a folder whose cargo can build for wasm32-unknown-unknown.
need_guest_toolchain() {
  if has_standard_library wasm32-unknown-unknown; then
    GUEST_BIN=$(dirname "$(command -v cargo)")
  elif command -v micromamba >/dev/null; then
    GUEST_BIN="$TOOLS/rust/bin"
    [ -x "$GUEST_BIN/cargo" ] || micromamba create -y -q -p "$TOOLS/rust" -c conda-forge \
      "rust=$CONDA_RUST" "rust-std-wasm32-unknown-unknown=$CONDA_RUST"
  else
    rustup target add wasm32-unknown-unknown
    GUEST_BIN=$(dirname "$(command -v cargo)")
  fi
  export GUEST_BIN
}

# `cross_cargo COMMAND TARGET ARGUMENT...` runs cargo for another system, with zig as its C compiler and linker.
# COMMAND is one of cargo-zigbuild's. TARGET may end in a version of glibc. The output goes to target/cross/.
cross_cargo() (
  command=$1 target=$2
  shift 2
  need_python_tools
  export PATH="$TOOLS/venv/bin:$PATH" CARGO_TARGET_DIR="$PWD/target/cross"
  rust_target=${target%%.*}
  if ! has_standard_library "$rust_target"; then
    if command -v micromamba >/dev/null; then
      use_conda_rust_for "$rust_target"
    else
      rustup target add "$rust_target"
    fi
  fi
  cargo-zigbuild "$command" --locked --target "$target" "$@"
)

use_conda_rust_for() {
  [ -x "$TOOLS/cross/bin/cargo" ] || micromamba create -y -q -p "$TOOLS/cross" -c conda-forge \
    "rust=$CONDA_RUST" "rust-src=$CONDA_RUST" "rust-std-aarch64-apple-darwin=$CONDA_RUST"
  export PATH="$TOOLS/cross/bin:$PATH"
  # For the other targets, conda-forge's standard library is too old for wasmtime, so cargo builds one.
  has_standard_library "$1" || export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std
}

# Puts actionlint and shellcheck on the PATH.
need_script_linters() {
  export PATH="$TOOLS/linters/bin:$PATH"
  if command -v actionlint >/dev/null && command -v shellcheck >/dev/null; then return; fi
  if command -v micromamba >/dev/null; then
    micromamba create -y -q -p "$TOOLS/linters" -c conda-forge actionlint=1.7.12 shellcheck=0.11.0
  elif command -v brew >/dev/null; then
    brew install --quiet actionlint shellcheck
  else
    echo "Install actionlint and shellcheck, or micromamba or Homebrew, with which this script would." >&2
    return 1
  fi
}

need_node_tools() {
  cmp -s scripts/package.json "$TOOLS/installed.json" && return
  cp scripts/package.json "$TOOLS/package.json"
  npm install --prefix "$TOOLS" --no-audit --no-fund --no-package-lock --loglevel error
  cp scripts/package.json "$TOOLS/installed.json"
}

need_python_tools() {
  cmp -s scripts/requirements.txt "$TOOLS/installed.txt" && return
  python3 -m venv "$TOOLS/venv"
  "$TOOLS/venv/bin/pip" install -q -r scripts/requirements.txt
  cp scripts/requirements.txt "$TOOLS/installed.txt"
}
