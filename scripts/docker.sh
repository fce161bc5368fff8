# shellcheck shell=bash
# Chooses the base images for the tests: the official ones, or stand-ins on an engine that cannot pull.
# shellcheck source=scripts/common.sh
. scripts/common.sh

docker info >/dev/null 2>&1 || fail "no Docker engine answers: see what \`docker info\` says"

# Such an engine is known by having this bare Debian 12, which the stand-ins are made from.
debian=${BLINDFOLD_STAND_IN_BASE:-local/debian:12}

uses_stand_ins() { docker image inspect "$debian" >/dev/null 2>&1; }

if uses_stand_ins; then
  export POSTGRES_IMAGE=blindfold-stand-in:postgres MAVEN_IMAGE=blindfold-stand-in:java JAVA_IMAGE=blindfold-stand-in:java
  export GO_IMAGE=blindfold-stand-in:go
fi
