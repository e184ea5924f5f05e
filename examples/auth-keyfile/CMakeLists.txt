# A project of its own in plain C, which needs only an installed Tessera and libsodium:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.18)
project(AuthKeyfile LANGUAGES C)

find_package(Tessera REQUIRED)
find_library(SODIUM sodium REQUIRED)
tessera_add_plugin(auth-keyfile auth_keyfile.c)
target_link_libraries(auth-keyfile PRIVATE ${SODIUM})

option(BUILD_TESTING "Build the conformance suite, which needs GoogleTest" ON)
if(BUILD_TESTING)
  enable_testing()
  foreach(name right wrong)
    string(RANDOM LENGTH 32 key)
    file(WRITE ${PROJECT_BINARY_DIR}/${name}.key ${key})
  endforeach()
  tessera_add_conformance_test(auth-keyfile
    SETTINGS keyfile.path=${PROJECT_BINARY_DIR}/right.key
    WRONG_SETTINGS keyfile.path=${PROJECT_BINARY_DIR}/wrong.key)
endif()
