add_executable(mpiexec-test)
tessera_sources(mpiexec-test
  console_test.cpp
  cores_test_posix.cpp
  microsoft_flags_test.cpp
  parsers_test.cpp
  placement_test.cpp
)
target_link_libraries(mpiexec-test PRIVATE tessera-mpiexec-code tessera-agent-code tessera-json GTest::gtest_main)
set_target_properties(mpiexec-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME manager.mpiexec COMMAND mpiexec-test)
