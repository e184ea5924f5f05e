if(NOT WIN32)
  add_executable(transport-tcp-test delivery_posix.cpp faults_posix.cpp
                 ${PROJECT_SOURCE_DIR}/tests/conformance/transport/party.cpp)
  target_link_libraries(transport-tcp-test PRIVATE conformance-harness)
  add_dependencies(transport-tcp-test transport-tcp)
  add_test(NAME plugins.transport-tcp COMMAND transport-tcp-test $<TARGET_FILE:transport-tcp>)
endif()
