#!/bin/bash
# A cross-build for ARM64, run under qemu-user. That keeps the host's memory order, and so cannot show a missing fence.
# shellcheck source=tests/systems/jobs/checks.sh
. "$(dirname "$0")/checks.sh"
cd "$(dirname "$0")/../../.."

mount -t binfmt_misc rules /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
ip link set lo up

# Optimising would double the time of the build.
PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig cmake -S . -B build -G Ninja \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64-static -DCMAKE_CXX_FLAGS_RELEASE=-O0 \
  -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DBUILD_TESTING=OFF -DTESSERA_FORTRAN=OFF -DTESSERA_STANDARD_ABI=OFF
check "it builds with warnings as errors" ninja -C build -j "$(nproc)" -k 0
check "the library is for ARM64" prints AArch64 aarch64-linux-gnu-readelf --file-header build/lib/libmpi.so
check_own_build
conclude
