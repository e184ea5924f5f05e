if(NOT WIN32)
  add_executable(transport-test delivery_posix.cpp faults_posix.cpp ../server_posix.cpp
                 ${PROJECT_SOURCE_DIR}/tests/conformance/transport/party.cpp)
  target_link_libraries(transport-test PRIVATE conformance-harness)
  add_dependencies(transport-test transport-shm transport-tcp)
  add_test(NAME plugins.transport-tcp COMMAND transport-test $<TARGET_FILE:transport-tcp>)
  add_test(NAME plugins.transport-shm COMMAND transport-test $<TARGET_FILE:transport-shm> --gtest_filter=Server.*)
endif()

add_subdirectory(../transport-nic ${PROJECT_BINARY_DIR}/tests/plugins/transport-nic)
