# shellcheck shell=bash
# A QEMU guest on Debian's own kernel, for scripts/test-systems. It is of this machine's release, so that it runs what
# is built here. It has no network card, and what it writes is gone when it stops.
: "${cache:?}" "${checkout:?}"
guest=$cache/guest

# The kernel is unpacked and not installed, which would take a boot loader and an initramfs generator.
unpack_kernel() {
  [ ! -e "$guest/boot/vmlinuz" ] || return 0
  # shellcheck disable=SC2016  # the inner shell expands these
  in_root "$guest" bash -ec '
    cd "$(mktemp -d)"
    apt-get -qq update
    package=$(apt-cache depends linux-image-amd64 | sed -n "s/.*Depends: \(linux-image-.*\)/\1/p")
    apt-get -qq download "$package"
    dpkg-deb --fsys-tarfile ./*.deb | tar -x --keep-directory-symlink -C /
    rm -r "$PWD"
    depmod "${package#linux-image-}"
    ln -s "vmlinuz-${package#linux-image-}" /boot/vmlinuz'
}

make_initramfs() {
  local folder=$cache/initramfs version module
  version=$(readlink "$guest/boot/vmlinuz")
  rm -rf "$folder"
  install -D "$guest/bin/busybox" "$folder/bin/busybox"
  install "$checkout/tests/systems/guest-init" "$folder/init"
  in_root "$guest" modprobe --set-version "${version#vmlinuz-}" --show-depends --all virtio_pci 9pnet_virtio 9p overlay |
    awk '$1 == "insmod" { print $2 }' >"$folder/modules"
  while read -r module; do install -D "$guest$module" "$folder$module"; done <"$folder/modules"
  (cd "$folder" && find . | cpio --quiet --create --format=newc) >"$cache/initramfs.cpio"
}

# The product goes in /opt/tessera, and the jobs with their programs in /opt/tests.
install_product() {
  local programs=$guest/opt/tests program
  scripts/install-deps build test
  install_in / libhdf5-mpich-dev
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake --preset release -DBUILD_TESTING=ON
  cmake --build build --parallel "$(nproc)"
  rm -rf "$guest/opt/tessera" "$programs"
  DESTDIR=$guest cmake --install build --prefix /opt/tessera >/dev/null
  cp -r tests/systems/jobs "$programs"
  cp build/tests/{mpi-{file-clients,one-sided,rdma}-test,mpi-survivor,conformance/transport-conformance} "$programs"
  for program in tests/systems/programs/*.c; do
    "$guest/opt/tessera/bin/mpicc" -O1 "$program" -o "$programs/$(basename "$program" .c)"
  done
  (cd "$programs" && h5pcc.mpich -shlib "$checkout/tests/outside/hdf5_grid.c" -o hdf5_grid)
}

# The packages that hold the libraries which the product loads.
libraries_needed() {
  ldd "$guest"/opt/tessera/{bin/{mpiexec,smpd},libexec/tessera-agent,lib/libmpi.so,lib/tessera/transport-*.so} 2>/dev/null |
    awk '$3 ~ "^(/usr)?/lib/" { sub("^/usr", "", $3); print "*" $3 }' | sort -u | xargs dpkg-query --search |
    cut -d: -f1 | sort -u
}

prepare_guest() {
  local libraries
  make_root "$guest" "${release:?}"
  install_product
  mapfile -t libraries < <(libraries_needed)
  install_in "$guest" busybox-static dbus hdf5-tools ibverbs-providers iproute2 kmod libfabric1 nfs-kernel-server \
    procps systemd systemd-sysv \
    "${libraries[@]}" "$(dpkg-query --show --showformat '${Depends}' libhdf5-mpich-dev | grep -o 'libhdf5-mpich-[0-9][^ ]*')"
  unpack_kernel
  make_initramfs
}

# run_in_guest JOB QEMU_OPTION...: runs jobs/JOB.sh as root. The processor is emulated, which works on any machine.
run_in_guest() {
  local job=$1 console=$cache/console
  shift
  prepare_guest
  timeout --foreground 1800 qemu-system-x86_64 -accel tcg,thread=multi -cpu max -m 4G "$@" \
    -nodefaults -nic none -display none -serial stdio -no-reboot \
    -virtfs "local,path=${guest//,/,,},mount_tag=root,security_model=none,readonly=on,multidevs=remap" \
    -kernel "$guest/boot/vmlinuz" -initrd "$cache/initramfs.cpio" \
    -append "console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off no_timer_check cryptomgr.notests job=$job" </dev/null |
    stdbuf -oL tr -d '\r' | tee "$console"
  grep -qx 'The job ended with status 0' "$console"
}
