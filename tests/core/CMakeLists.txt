add_executable(core-test)
tessera_sources(core-test
  cgroup_test_posix.cpp
  host_ranges_test.cpp
  plugins_test.cpp
  settings_test.cpp
  settings_slips_test.cpp
  text_test.cpp
)
set(odd_plugins ${CMAKE_CURRENT_BINARY_DIR}/odd-plugins)
target_compile_definitions(core-test PRIVATE ODD_PLUGINS="${odd_plugins}")
target_link_libraries(core-test PRIVATE tessera-core tessera-job-protocol GTest::gtest_main)
set_target_properties(core-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(core-test transport-shm transport-tcp)
add_test(NAME core COMMAND core-test)

foreach(name older sending lending keyless future hollow misnamed alien)
  add_library(transport-${name} MODULE odd_plugin.c)
  string(TOUPPER ${name} oddity)
  target_compile_definitions(transport-${name} PRIVATE NAME="${name}" ${oddity})
  target_link_libraries(transport-${name} PRIVATE Tessera::plugin)
  set_target_properties(transport-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${odd_plugins})
  add_dependencies(core-test transport-${name})
endforeach()
