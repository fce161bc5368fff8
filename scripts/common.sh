# shellcheck shell=bash
# Finds or installs the tools, and builds. Sourced by the other scripts, which run from the checkout's root.
set -euo pipefail

state=$PWD/.dev

say() { echo "==> $*"; }

fail() {
  echo "dev: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

is_root() { [ "$(id -u)" = 0 ]; }

is_listening() { (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

free_port() {
  local port=$1
  while is_listening "$port"; do port=$((port + 1)); done
  echo "$port"
}

# Installs Debian packages if that needs no password, and otherwise says how.
apt_install() {
  local as_root=(env)
  has apt-get || fail "install the equivalents of these Debian packages, then try again: $*"
  if ! is_root; then
    sudo -n true 2>/dev/null || fail "some packages are missing. Run this, then try again:
  sudo apt-get update && sudo apt-get install -y $*"
    as_root=(sudo -n env)
  fi
  say "Installing $*"
  "${as_root[@]}" apt-get -qq update || true
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "$@" </dev/null >/dev/null
}

# Installs conda-forge's packages into this folder of .dev/tools, for what the distribution lacks.
conda_install() {
  has micromamba || return 1
  say "Installing $2 from conda-forge into .dev/tools"
  micromamba create -q -y -p "$state/tools/$1" -c conda-forge "${@:2}" </dev/null >/dev/null
}

has_header() { has cc && echo "#include <$1>" | cc -E - >/dev/null 2>&1; }

newest_postgres() {
  local initdb
  for initdb in /usr/lib/postgresql/*/bin/initdb; do
    [ ! -x "$initdb" ] || dirname "$initdb"
  done | sort -V | tail -n 1
}

major_of() { "$1/postgres" --version 2>/dev/null | grep -oE '[0-9]+' | head -n 1; }

# Sets PG_BIN to that major version: one that is installed, or else conda-forge's.
choose_postgres() {
  local conda=$state/tools/postgresql-$1/bin candidate processor
  for candidate in "${PG_BIN:-}" "/usr/lib/postgresql/$1/bin" "$(dirname "$(command -v initdb)")" "$conda"; do
    [ "$(major_of "$candidate")" != "$1" ] || break
  done
  processor=$(uname -m | sed s/x86_64/64/)
  [ "$(major_of "$candidate")" = "$1" ] ||
    conda_install "postgresql-$1" "postgresql=$1" "gcc_linux-$processor" "sysroot_linux-$processor=2.17" gmp ||
    fail "PostgreSQL $1 was not found: install it, name its programs' folder in PG_BIN, or put micromamba on the path"
  # conda-forge's builds extensions with a compiler of its own, which is beside it.
  export PG_BIN=$candidate PATH=$PATH:$candidate
}

has_server_headers() { [ -f "$("$1/pg_config" --includedir-server 2>/dev/null)/postgres.h" ]; }

# Programs from the package of the same name. A script adds its own before calling need_tools.
programs=(make curl)

# Sets JAVA_HOME and PG_BIN.
need_tools() {
  local missing=() program postgres
  for program in "${programs[@]}"; do has "$program" || missing+=("$program"); done
  has mvn || missing+=(maven)
  has_header stdio.h || missing+=(gcc libc6-dev)
  has_header gmp.h || missing+=(libgmp-dev)
  has_header openssl/evp.h || missing+=(libssl-dev)
  postgres=${PG_BIN:-$(newest_postgres)}
  if [ -z "$postgres" ]; then
    missing+=(postgresql postgresql-server-dev-all)
  elif ! has_server_headers "$postgres"; then
    [[ $postgres == /usr/lib/postgresql/* ]] || fail "the PostgreSQL in $postgres has no server headers"
    missing+=("postgresql-server-dev-$(basename "$(dirname "$postgres")")")
  fi
  if ! bin/find-java javac >/dev/null && has apt-cache; then
    ! is_root || apt-get -qq update || true
    ! apt-cache show openjdk-25-jdk-headless >/dev/null 2>&1 || missing+=(openjdk-25-jdk-headless)
  fi
  [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"

  bin/find-java javac >/dev/null || conda_install openjdk openjdk=25 ||
    fail "JDK 25 was not found, and apt does not offer it. Unpack one from https://adoptium.net and set JAVA_HOME."
  JAVA_HOME=$(bin/find-java javac)
  PG_BIN=${PG_BIN:-$(newest_postgres)}
  export JAVA_HOME PG_BIN
}

# Debian's Maven prints colour resets even in batch mode, unless Jansi is told to keep out.
maven() { MAVEN_OPTS="${MAVEN_OPTS:-} -Djansi.noreset=true" mvn --batch-mode --no-transfer-progress "$@"; }

make_extension() { make -s -C udf PG_CONFIG="$PG_BIN/pg_config" "$@"; }

# From scratch, since the objects may have been built for another version of PostgreSQL.
build_extension() { make_extension clean >/dev/null && make_extension; }

# Installs the extension. If PostgreSQL's folders cannot be written, PG_BIN becomes a private copy that has it:
# PostgreSQL finds its files relative to its own binary.
install_extension() {
  local copy=$state/postgresql option folder
  if [ -w "$("$PG_BIN/pg_config" --pkglibdir)" ] && [ -w "$("$PG_BIN/pg_config" --sharedir)/extension" ]; then
    make_extension install >/dev/null
    return
  fi
  for option in --bindir --pkglibdir --sharedir; do
    folder=$("$PG_BIN/pg_config" "$option")
    mkdir -p "$copy$folder"
    cp -R --update --remove-destination "$folder/." "$copy$folder"
  done
  make_extension install DESTDIR="$copy" >/dev/null
  PG_BIN=$copy$("$PG_BIN/pg_config" --bindir)
  say "PostgreSQL's folders are not writable, so the extension is in a private copy: $PG_BIN"
}

# What the file system needs, beyond the tools of the proxy.
file_system_packages=(fuse3 libfuse3-dev libpq-dev pkg-config)

has_file_system_tools() { has fusermount3 && has pkg-config && pkg-config --exists fuse3 libpq; }

need_file_system_tools() { has_file_system_tools || apt_install "${file_system_packages[@]}"; }

make_file_system() { make -s -C client/fs "$@"; }

build_parser() { proxy/sql/native/build; }

build_jars() {
  build_parser
  # Jars of dependencies that have since been dropped would otherwise stay.
  rm -rf proxy/server/target/lib client/target/lib
  maven --quiet package -Dmaven.test.skip --projects proxy/server,client --also-make
}

build() {
  say "Building the extension"
  build_extension
  install_extension
  say "Building the proxy"
  build_jars
}

# Only the replicated tuple space needs Go, of at least this version.
has_go() { has go && [ "$(printf '%s\n' go1.25 "$(go env GOVERSION)" | sort -V | head -n 1)" = go1.25 ]; }

build_engine() {
  local PATH=$state/tools/go/bin:$PATH
  has_go || conda_install go 'go-nocgo>=1.25' ||
    fail "the tuple space's replicas need Go 1.25 or later: install it from https://go.dev, or put micromamba on the path"
  replicas/engine/build
}

shell_scripts() { grep -rlIE '^(#!/usr/bin/env bash|#!/bin/(ba)?sh|# shellcheck shell)' dev .ci bin docker proxy/sql/native replicas/engine scripts udf; }
