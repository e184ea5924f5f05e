# shellcheck shell=bash
# What the jobs share. A job goes on after a failed check, and ends with `conclude`.
set -euo pipefail
failures=0

# check PROMISE COMMAND...
check() {
  local promise=$1
  shift
  if "$@"; then
    echo "ok: $promise"
  else
    echo "FAILED: $promise"
    failures=$((failures + 1))
  fi
}

conclude() { [ "$failures" = 0 ]; }

# prints TEXT COMMAND...: the command succeeds, and its output holds the text.
prints() {
  local text=$1 output status=0
  shift
  output=$("$@") || status=$?
  echo "$output"
  [[ $status = 0 && $output = *"$text"* ]]
}

# For a job that has built the product in build/.
check_own_build() {
  local transport
  check "mpicc builds a program" build/bin/mpicc -O2 tests/systems/programs/exchange.c -o build/exchange
  for transport in shm tcp; do
    check "ranks agree over $transport" \
      prints "4 ranks agree" timeout 600 build/bin/mpiexec --mca transport $transport -n 4 build/exchange
  done
}

fails() { ! "$@"; }

eventually() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

# The jobs make this account. An emulated job is slow, but one that hangs must not stop the others.
as_ada() { setpriv --reuid ada --regid ada --init-groups env --chdir=/tmp HOME=/home/ada timeout 600 "$@"; }
