#!/bin/sh
# Makes a private PostgreSQL in the current folder, runs it until standard input ends, and removes the folder.
# The proxy holds the other end of standard input, which the kernel closes however the proxy dies.
# Arguments: the folder of the binaries, the memory limit in kB, the settings, the set-up SQL, then initdb's options.
bin=$1 memory=$2 settings=$3 setup=$4 folder=$PWD
shift 4

# A signal for the proxy's whole process group must not stop the cleaning up.
trap '' HUP INT TERM PIPE
trap 'cd / && rm -rf "$folder"' EXIT

# shellcheck disable=SC3045 # dash, bash and BusyBox all have these options.
ulimit -c 0 && { ulimit -d "$memory" 2>/dev/null || true; } || exit 1

"$bin/initdb" --no-sync --pgdata=data --encoding=UTF8 --auth=trust --username=owner "$@" </dev/null >/dev/null || exit 1
printf '%s\n' "$settings" >data/postgresql.auto.conf
echo 'local all all trust' >data/pg_hba.conf
printf '%s\n' "$setup" | "$bin/postgres" --single -j -D data -c exit_on_error=on template1 >/dev/null || exit 1

# From here on there may be plaintext, so no output is kept.
exec 3<&0 </dev/null >/dev/null 2>&1
"$bin/postgres" -D data -k "$folder" 3<&- &
server=$!
{
  read -r _ <&3
  # Repeated, because a server that is only just starting still ignores the signal.
  while kill -QUIT "$server"; do sleep 1; done
} &
watcher=$!
wait "$server"
kill -KILL "$watcher"
