#!/bin/bash
# Sixteen CPUs, in two packages that are a NUMA node each.
# shellcheck source=tests/systems/jobs/checks.sh
. "$(dirname "$0")/checks.sh"

# The CPUs that the ranks may use, in one line.
cpus_with() { as_ada mpiexec "$@" grep Cpus_allowed_list /proc/self/status | cut -f 2 | sort -n | xargs; }

useradd --create-home ada
check "the second NUMA node has CPUs 8 to 15" prints 8-15 cat /sys/devices/system/node/node1/cpulist
check "binding to cores gives each rank its own" prints "$(seq -s ' ' 0 15)" cpus_with -n 16 -bind-to core
check "binding to sockets gives each rank one" prints "0-7 8-15" cpus_with -n 2 -bind-to socket
check "16 ranks agree, and split into two NUMA nodes" \
  prints "16 ranks agree; 8 share a NUMA node" as_ada mpiexec -n 16 -bind-to core /opt/tests/exchange
conclude
