# shellcheck shell=bash
# Runs docker-compose.yml for a test, under a project name of its own, and removes it at exit.
# shellcheck source=scripts/docker.sh
. scripts/docker.sh

if docker compose version >/dev/null 2>&1; then
  program=(docker compose)
else
  has docker-compose || fail "install Docker Compose"
  program=(docker-compose)
fi
work=$(mktemp -d)

# A developer's own .env must not reach the test.
touch "$work/env"
compose() { "${program[@]}" --project-name "blindfold-test-$$" --env-file "$work/env" "$@" </dev/null; }

quietly() { "$@" >"$work/log" 2>&1 || fail "$(tail -n 30 "$work/log")"; }

clean_up() {
  [ $? = 0 ] || compose logs --tail 50 >&2 || true
  compose down --volumes --rmi local >/dev/null 2>&1 || true
  rm -rf "$work"
}
trap clean_up EXIT

# The arguments are what is checked, the right value, and the value found.
expect() {
  [ "$2" = "$3" ] || fail "$1: expected '$2', found '$3'"
  echo "ok: $1"
}
