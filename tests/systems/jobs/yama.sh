#!/bin/bash
# Yama lets a process read only its descendants and those that invite it (scope 1), or nobody (scope 2).
# shellcheck source=tests/systems/jobs/checks.sh
. "$(dirname "$0")/checks.sh"

# an_outsider_is VERDICT [LAUNCHER...]: what another process of the same user finds when it reads rank 0's memory.
an_outsider_is() {
  local verdict=$1 process address status=0
  shift
  coproc job { as_ada "$@" /opt/tests/peek --wait; }
  local pid=$! to_job=${job[1]}
  read -r process address <&"${job[0]}" || return
  prints "$verdict" as_ada /opt/tests/peek "$process" "$address" || status=1
  echo >&"$to_job"
  wait $pid && return $status
}

useradd --create-home ada
sysctl kernel.yama.ptrace_scope=0
check "scope 0: an outsider can read a rank, so the probe works" an_outsider_is allowed mpiexec -n 2

sysctl kernel.yama.ptrace_scope=1
check "scope 1: messages arrive" prints "2 ranks agree" as_ada mpiexec -n 2 /opt/tests/exchange
check "scope 1: ranks read each other" prints allowed as_ada mpiexec -n 2 /opt/tests/peek
check "scope 1: messages arrive through a wrapper that forks" \
  prints "2 ranks agree" as_ada mpiexec -n 2 timeout 600 /opt/tests/exchange
check "scope 1: ranks read each other through it" prints allowed as_ada mpiexec -n 2 timeout 600 /opt/tests/peek
check "scope 1: no outsider reads a rank" an_outsider_is refused mpiexec -n 2
check "scope 1: no outsider reads a wrapped rank" an_outsider_is refused mpiexec -n 2 timeout --foreground 600
# The outsider is a child of the same shell.
# shellcheck disable=SC2016  # the inner shell expands these
check "scope 1: nobody reads a program started without mpiexec" prints refused as_ada bash -c '
  coproc /opt/tests/peek --wait
  read -r process address <&"${COPROC[0]}" && /opt/tests/peek "$process" "$address"
  echo >&"${COPROC[1]}"
  wait'

sysctl kernel.yama.ptrace_scope=2
check "scope 2: ranks cannot read each other" prints refused as_ada mpiexec -n 2 /opt/tests/peek
check "scope 2: messages still arrive" prints "2 ranks agree" as_ada mpiexec -n 2 /opt/tests/exchange
check "scope 2: and through a wrapper" prints "2 ranks agree" as_ada mpiexec -n 2 timeout 600 /opt/tests/exchange
conclude
