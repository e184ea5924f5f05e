#!/bin/bash
# The kernel's NFS server, and two clients of it with a cache each.
# shellcheck source=tests/systems/jobs/checks.sh
. "$(dirname "$0")/checks.sh"

start_server() {
  mkdir -p /export /mnt/{a,b} /run/rpcbind
  mount -t tmpfs export /export
  modprobe --all nfs nfsd
  mount -t nfsd nfsd /proc/fs/nfsd
  # The server takes the two mounts for one client, and would give them a delegation that neither recalls.
  sysctl --quiet fs.leases-enable=0 fs.nfs.nlm_grace_period=10
  rpcbind
  rpc.statd --no-notify
  exportfs -o rw,fsid=0,no_root_squash,no_subtree_check 127.0.0.1:/export
  rpc.mountd
  rpc.nfsd --grace-time 10 --lease-time 10 4
}

the_caches_are_separate() {
  local stale
  echo old >/mnt/a/note
  exec 3</mnt/b/note
  cat /mnt/b/note >/dev/null
  echo new 1<>/mnt/a/note
  read -r stale <&3
  exec 3<&-
  [ "$stale" = old ]
}

through() { CLIENT_MOUNTS=$1 SERVER_FOLDER=/export timeout 600 mpiexec -n 2 /opt/tests/mpi-file-clients-test; }

hdf5_file_is_whole() {
  local name
  prints Tessera timeout 600 mpiexec -n 1 /opt/tests/hdf5_grid /mnt/a/grid.h5 : -n 1 /opt/tests/hdf5_grid /mnt/b/grid.h5 ||
    return
  for name in collective independent chunked compressed; do
    h5dump --dataset="$name" --binary=NATIVE --output=/tmp/values /export/grid.h5 >/dev/null || return
    od --address-radix=n --output-duplicates --format=d4 --width=4 /tmp/values | tr -d ' ' |
      cmp - <(seq 0 $((96 * 96 - 1))) || return
  done
}

# with_clients FOLDER OPTIONS CHECKS
with_clients() {
  local client
  for client in a b; do mount -t nfs -o "nosharecache,$2" "127.0.0.1:$1" /mnt/$client; done
  check "$2: the two clients have separate caches" the_caches_are_separate
  "$3" "$2"
  umount /mnt/{a,b}
  find /export -mindepth 1 -delete
}

two_clients() {
  check "$1: no data is lost or stale" through "/mnt/a /mnt/b"
  check "$1: a parallel HDF5 file from two clients is whole on the server" hdf5_file_is_whole
}

server_and_client() { check "$1: nor when one rank runs on the server" through "/export /mnt/b"; }

start_server
with_clients / vers=4.2 two_clients
with_clients / vers=4.2 server_and_client
with_clients /export vers=3 two_clients
with_clients /export vers=3,nolock two_clients
with_clients /export vers=3,local_lock=all server_and_client
conclude
