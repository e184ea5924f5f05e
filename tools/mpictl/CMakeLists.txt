add_executable(mpictl)
tessera_sources(mpictl
  all.cpp
  check/check.cpp
  check/findings.cpp
  check/folders.cpp
  check/inspection_posix.cpp
  check/inspection_windows.cpp
  check/node_names.cpp
  check/probes.cpp
  drain.cpp
  info.cpp
  job_client.cpp
  job_table.cpp
  jobs.cpp
  key.cpp
  logs.cpp
  main.cpp
  nodes.cpp
  selftest/selftest.cpp
  selftest/system_facts_posix.cpp
  selftest/system_facts_windows.cpp
  survey.cpp
  table.cpp
  why.cpp
)
target_link_libraries(mpictl PRIVATE tessera-cluster tessera-job-logs tessera-json tessera-smpd-code Boost::program_options)
set_target_properties(mpictl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${TESSERA_BIN_DIR})
install(TARGETS mpictl RUNTIME DESTINATION bin)
add_subdirectory(web)

add_executable(tessera-reach check/reach.c)
target_link_libraries(tessera-reach PRIVATE mpi)
add_executable(tessera-selftest selftest/ranks.c)
target_link_libraries(tessera-selftest PRIVATE mpi)
set_target_properties(tessera-reach tessera-selftest PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS tessera-reach tessera-selftest RUNTIME DESTINATION libexec)

add_executable(tessera-inspect)
tessera_sources(tessera-inspect check/inspect.cpp check/inspection_posix.cpp check/inspection_windows.cpp)
target_link_libraries(tessera-inspect PRIVATE tessera-net)
set_target_properties(tessera-inspect PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
install(TARGETS tessera-inspect RUNTIME DESTINATION libexec)
