find_package(GTest REQUIRED)

add_executable(tcp-records-test records_test.cpp)
target_link_libraries(tcp-records-test PRIVATE tcp-records GTest::gtest_main)
add_test(NAME plugins.transport-tcp.records COMMAND tcp-records-test)

if(NOT WIN32)
  add_executable(transport-test delivery_posix.cpp faults_posix.cpp streams_posix.cpp ../server_posix.cpp
                 ../transport-shm/faults_posix.cpp ${PROJECT_SOURCE_DIR}/tests/conformance/transport/party.cpp)
  target_include_directories(transport-test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(transport-test PRIVATE conformance-harness)
  add_dependencies(transport-test transport-shm transport-tcp)
  add_test(NAME plugins.transport-tcp COMMAND transport-test $<TARGET_FILE:transport-tcp> --gtest_filter=-Shm.*)
  add_test(NAME plugins.transport-shm COMMAND transport-test $<TARGET_FILE:transport-shm> --gtest_filter=Server.*:Shm.*)
endif()
