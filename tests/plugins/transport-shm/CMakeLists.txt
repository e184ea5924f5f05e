add_executable(shm-test cells_test.cpp ring_test.cpp)
target_include_directories(shm-test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(shm-test PRIVATE tessera-plugin-api GTest::gtest_main)
add_test(NAME plugins.shm COMMAND shm-test)
if(NOT WIN32)
  target_sources(shm-test PRIVATE memory_test_posix.cpp ${PROJECT_SOURCE_DIR}/plugins/transport-shm/memory_posix.cpp)
endif()

add_subdirectory(${PROJECT_SOURCE_DIR}/tests/models ${PROJECT_BINARY_DIR}/tests/models)
