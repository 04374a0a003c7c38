# shellcheck shell=bash
# Installs what the tests and the guest build need, under .tools/. Source it from the project's root.

TOOLS="$PWD/.tools"
mkdir -p "$TOOLS"

apt_install() {
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -q
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -q "$@"
}

need_packages() {
  local missing=()
  [ -x /usr/sbin/mariadbd ] || missing+=(mariadb-server)
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
  [ -x /usr/sbin/pgbouncer ] || missing+=(pgbouncer)
  python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
  for pair in npm:npm /usr/bin/time:time openssl:openssl git:git cc:build-essential unshare:util-linux; do
    command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

# Sets GUEST_BIN to a folder whose cargo can build for wasm32-unknown-unknown.
need_guest_toolchain() {
  if [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]; then
    GUEST_BIN=$(dirname "$(command -v cargo)")
  elif command -v micromamba >/dev/null; then
    GUEST_BIN="$TOOLS/rust/bin"
    [ -x "$GUEST_BIN/cargo" ] || micromamba create -y -q -p "$TOOLS/rust" -c conda-forge \
      rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
  else
    rustup target add wasm32-unknown-unknown
    GUEST_BIN=$(dirname "$(command -v cargo)")
  fi
  export GUEST_BIN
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
