# A project of its own in plain C, which needs only an installed Tessera:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.18)
project(BootstrapFolder LANGUAGES C)

find_package(Tessera REQUIRED)
tessera_add_plugin(bootstrap-folder bootstrap_folder.c)

option(BUILD_TESTING "Build the conformance suite, which needs GoogleTest" ON)
if(BUILD_TESTING)
  enable_testing()
  tessera_add_conformance_test(bootstrap-folder SETTINGS folder.path=${PROJECT_BINARY_DIR}/job folder.size=1)
  add_test(NAME remove-old-job COMMAND ${CMAKE_COMMAND} -E rm -rf ${PROJECT_BINARY_DIR}/job)
  set_tests_properties(remove-old-job PROPERTIES FIXTURES_SETUP new-folder)
  set_tests_properties(conformance.bootstrap-folder PROPERTIES FIXTURES_REQUIRED new-folder)
endif()
