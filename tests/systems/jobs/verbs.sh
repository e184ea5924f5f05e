#!/bin/bash
# The transport ofi on the kernel's verbs, over soft RoCE on a device that leads nowhere but this guest.
# shellcheck source=tests/systems/jobs/checks.sh
. "$(dirname "$0")/checks.sh"

over_verbs=(mpiexec --mca transport ofi)

add_card() {
  modprobe --all dummy rdma_rxe rdma_ucm ib_uverbs
  ip link add roce type dummy
  ip address add 192.0.2.1/24 dev roce
  ip link set roce up
  rdma link add rxe0 type rxe netdev roce
  chmod a+rw /dev/infiniband/*
}

with_errors() { "$@" 2>&1; }
# complains TEXT COMMAND...: the command fails by itself, and says so.
complains() {
  local text=$1 output status=0
  shift
  output=$("$@" 2>&1) || status=$?
  echo "$output"
  [[ $status != 0 && $status != 124 && $output = *"$text"* ]]
}

conforms() {
  timeout 1200 /opt/tests/transport-conformance /opt/tessera/lib/tessera/transport-ofi.so ofi.provider=verbs \
    ofi.link_timeout=20 --gtest_filter="$1"
}

with_locked_mib() (ulimit -l $(($1 << 10)) && "${@:2}")

a_killed_client_is_noticed() {
  local port line
  local -x TESSERA_TRANSPORT=ofi
  coproc server { as_ada /opt/tests/mpi-survivor survive send; }
  local pid=$! output
  exec {output}<&"${server[0]}"
  read -r port <&"$output" || return
  /opt/tests/mpi-survivor victim "$port" &
  read -r line <&"$output" && kill -KILL $! && read -r line <&"$output" || return
  as_ada /opt/tests/mpi-survivor visitor "$port" && wait $pid && [ "$line" = "wait: aborted" ]
}

useradd --create-home ada
ulimit -l unlimited
check "without a card, a job says so" complains "has no RDMA card" as_ada "${over_verbs[@]}" -n 2 /opt/tests/exchange
add_card
check "mpictl check points out the card" prints "(rxe0), which stands unused" as_ada mpictl check
check "the card is chosen unasked" prints "verbs;ofi_rxm on rxe0" \
  with_errors as_ada "${over_verbs[@]}" --mca log.level info -n 2 /opt/tests/exchange
check "ranks agree" prints "4 ranks agree" as_ada "${over_verbs[@]}" -n 4 /opt/tests/exchange
check "data moves by RDMA, and is never stale" as_ada "${over_verbs[@]}" -n 2 /opt/tests/mpi-rdma-test
check "one-sided accesses agree with their model" \
  as_ada "${over_verbs[@]}" -n 2 /opt/tests/mpi-one-sided-test --gtest_filter='Of/Accesses.*'
check "a low limit on locked memory is named" complains "LimitMEMLOCK=infinity" \
  with_locked_mib 8 as_ada "${over_verbs[@]}" -n 2 /opt/tests/exchange
check "memory that cannot be registered is copied, with a warning" prints "cannot register" \
  with_errors with_locked_mib 128 as_ada "${over_verbs[@]}" -n 2 /opt/tests/large_buffers
check "a server outlives a killed client" a_killed_client_is_noticed
# The tests of deaths fork, and a child cannot use the verbs that its parent has opened.
check "conformance: a sleeper notices a death" conforms 'Death.Of*'
check "conformance: a poller notices a death" conforms 'Death.Is*'
# With rxm's own buffers, 70 endpoints would not fit in the guest.
FI_OFI_RXM_BUFFER_SIZE=1024 check "conformance: many senders" conforms '*ManySenders*'
check "conformance: all the rest" conforms '-Death.*:*ManySenders*'
conclude
