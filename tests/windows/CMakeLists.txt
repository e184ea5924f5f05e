add_executable(windows-test launcher_test_windows.cpp manager_test_windows.cpp)
target_link_libraries(windows-test PRIVATE winsvc-parts tessera-cluster GTest::gtest_main)
add_test(NAME windows.units COMMAND windows-test)

add_executable(probe probe_windows.c)
target_link_options(probe PRIVATE -municode)
add_executable(recorder recorder_windows.c)

# These test what scripts/build-windows has made, and share one Wine, in which one of them installs the service.
tessera_pytest(windows.end-to-end ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(windows.end-to-end PROPERTIES RUN_SERIAL ON)
