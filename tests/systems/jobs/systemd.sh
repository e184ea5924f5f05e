#!/bin/bash
# The service under systemd. A job of one machine needs no service, so a network namespace makes a second node.
# shellcheck source=tests/systems/jobs/checks.sh
. "$(dirname "$0")/checks.sh"

add_second_node() {
  ip netns add beta
  ip link add to-beta type veth peer name to-alpha netns beta
  ip address add 192.0.2.1/24 dev to-beta
  ip link set to-beta up
  ip -netns beta address add 192.0.2.2/24 dev to-alpha
  ip -netns beta link set to-alpha up
  ip -netns beta link set lo up
  printf '127.0.0.1 localhost\n192.0.2.1 alpha\n192.0.2.2 beta\n' >/etc/hosts
  ip netns exec beta unshare --uts sh -c 'hostname beta && mount -t tmpfs run /run && exec smpd -d' &
}

answers() { smpd -status "$1" >/dev/null 2>&1; }
sleepers_are() { [ "$(pgrep --count --euid ada --exact sleep)" = "$1" ]; }
service_is() { [ "$(systemctl is-active tessera-smpd)" = "$1" ]; }

# ends_the_job COMMAND...
ends_the_job() {
  as_ada mpiexec -hosts alpha,beta -n 2 sleep infinity &
  local job=$!
  eventually sleepers_are 2 && "$@" && eventually sleepers_are 0 && fails wait $job
}

useradd --create-home ada
check "systemd is process 1" prints systemd cat /proc/1/comm
check "smpd -install succeeds" smpd -install <<<"a password for this guest alone"
check "the service is enabled" systemctl is-enabled tessera-smpd
check "the service answers" eventually answers alpha
add_second_node
check "the second node answers" eventually answers beta
check "a user's job runs on both" prints "4 ranks agree" as_ada mpiexec -hosts alpha,beta -n 4 /opt/tests/exchange
check "its ranks run as that user" prints $'ada\nada' as_ada mpiexec -hosts alpha,beta -n 2 id -un
check "a killed service leaves no rank" ends_the_job systemctl kill --kill-who=main --signal=KILL tessera-smpd
check "systemd starts it again" eventually answers alpha
check "stopping it ends its jobs" ends_the_job smpd -stop
check "it stays stopped" service_is inactive
check "smpd -start succeeds" smpd -start
check "it answers again" eventually answers alpha
check "smpd -remove succeeds" smpd -remove
check "the unit is gone" fails systemctl cat tessera-smpd
journalctl --unit tessera-smpd --no-pager --output cat
conclude
