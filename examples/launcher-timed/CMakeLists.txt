# A project of its own in plain C, which needs only an installed Tessera:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.18)
project(LauncherTimed LANGUAGES C)

find_package(Tessera REQUIRED)
tessera_add_plugin(launcher-timed launcher_timed.c)
target_compile_definitions(launcher-timed PRIVATE POSIX_LAUNCHER="${TESSERA_PLUGIN_DIR}/launcher-posix.so")
target_link_libraries(launcher-timed PRIVATE ${CMAKE_DL_LIBS})

option(BUILD_TESTING "Build the conformance suite, which needs GoogleTest" ON)
if(BUILD_TESTING)
  enable_testing()
  tessera_add_conformance_test(launcher-timed)
endif()
