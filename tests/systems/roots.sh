# shellcheck shell=bash
# Debian installations in folders of the cache, for scripts/test-systems.
: "${cache:?}" "${checkout:?}"

apt_install=(apt-get -qq -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3 -o Dpkg::Use-Pty=0
  install --yes --no-install-recommends)

# make_root ROOT RELEASE: a bare Debian from this machine's mirror, unless it is there already.
make_root() {
  local root=$1 release=$2 mirror
  [ ! -e "$root/.complete" ] || return 0
  rm -rf --one-file-system "$root"
  # shellcheck disable=SC2016  # apt expands this
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1)
  unshare --mount debootstrap --variant=minbase "$release" "$root" ${mirror:+"$mirror"}
  cp /etc/hosts "$root/etc/hosts"
  apt-config dump | { grep -Ei '^Acquire::(.*Proxy|Check-)' || true; } >"$root/etc/apt/apt.conf.d/mirror"
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/no-fsync"
  # Packages must start no service on this machine.
  install -m 755 <(printf '#!/bin/sh\nexit 101\n') "$root/usr/sbin/policy-rc.d"
  touch "$root/.complete"
}

# in_root [UNSHARE_OPTION...] ROOT COMMAND...: the command's mounts and processes end with it.
in_root() {
  local options=()
  while [[ $1 == -* ]]; do
    options+=("$1")
    shift
  done
  # shellcheck disable=SC2016  # the inner shell expands these
  unshare "${options[@]}" --mount --pid --fork --kill-child bash -ec '
    mount --rbind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount --rbind /sys "$0/sys"
    mount --rbind /dev "$0/dev"
    mount -t tmpfs shm "$0/dev/shm"
    env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive chroot "$0" "$@"
  ' "$@" </dev/null
}

# install_in ROOT PACKAGE...: asks the mirror only if something is missing.
install_in() {
  local root=$1
  shift
  local installed
  installed=$(dpkg-query --admindir="$root/var/lib/dpkg" --status "$@" 2>&1 | grep -c '^Status: install ok installed' || true)
  [ "$installed" -lt $# ] || return 0
  local there=(in_root "$root")
  [ "$root" != / ] || there=(env DEBIAN_FRONTEND=noninteractive)
  "${there[@]}" apt-get -qq update
  "${there[@]}" "${apt_install[@]}" "$@"
}

# copy_sources ROOT: the checkout as it is now, in /root/tessera. Unchanged files keep their times, so that the next
# build is incremental whichever checkout the last one came from.
copy_sources() {
  local staged
  staged=$(mktemp -d "$cache/sources.XXXXXX")
  git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    rsync --from0 --files-from=- --ignore-missing-args --links --perms "$checkout" "$staged"
  rsync --recursive --links --perms --checksum --delete --exclude=/build "$staged/" "$1/root/tessera"
  rm -r "$staged"
}
