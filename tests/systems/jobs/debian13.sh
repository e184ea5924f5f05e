#!/bin/bash
# A Debian 13 with nothing but what the README's first command installs.
# shellcheck source=tests/systems/jobs/checks.sh
. "$(dirname "$0")/checks.sh"
cd "$(dirname "$0")/../../.."

# The command configures as for any user, but for this one variable, so that one build serves both checks.
export CMAKE_TOOLCHAIN_FILE=/root/warnings-as-errors.cmake
[ -e $CMAKE_TOOLCHAIN_FILE ] || echo 'set(CMAKE_COMPILE_WARNING_AS_ERROR ON CACHE BOOL "")' >$CMAKE_TOOLCHAIN_FILE
# A failed configuration leaves its cache, which the command would take for a finished one.
[ -e build/build.ninja ] || rm -rf build

check "this is Debian 13" prints trixie cat /etc/os-release
check "the README's first command runs its job" prints "pi is about 3.14" scripts/quickstart
check "warnings were errors" grep -q -- ' -Werror ' build/compile_commands.json
check_own_build
conclude
