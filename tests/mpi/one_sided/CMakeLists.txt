tessera_mpi_test(one-sided SOURCES accesses_test.cpp errors_test.cpp lock_order_test.cpp RANKS 1 4)
tessera_mpi_job(one-sided.no-direct-copy one-sided * -n 2 --mca shm.direct_copy false)

# Near and far ranks meet at the same locks.
tessera_hydra_job(one-sided.two-nodes one-sided * -hosts 127.0.0.1:2,127.0.0.2:2 -n 4)

add_executable(one-sided-requests-test requests_test.cpp)
target_link_libraries(one-sided-requests-test PRIVATE mpi-base mpi-engine mpi-objects mpi-services GTest::gtest_main)
set_target_properties(one-sided-requests-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME mpi.one-sided.requests COMMAND one-sided-requests-test)

if(NOT WIN32)
  tessera_mpi_test(idle-windows SOURCES idle_test_posix.cpp RANKS 2)

  add_executable(mpi-losses losses_posix.cpp)
  target_link_libraries(mpi-losses PRIVATE mpi)
  set_target_properties(mpi-losses PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  # The shm transport does not watch the ranks of its own job. So TCP carries the messages, and shm only shares memory.
  set(shared_transports tcp,shm)
  set(private_transports tcp)
  foreach(case windows collectives)
    foreach(memory shared private)
      add_test(NAME mpi.losses.${case}.${memory}
        COMMAND mpiexec --mca transport ${${memory}_transports} -n 3 $<TARGET_FILE:mpi-losses> ${case} ${memory})
      set_tests_properties(mpi.losses.${case}.${memory} PROPERTIES
        TIMEOUT 60 PASS_REGULAR_EXPRESSION "both survivors have finished")
    endforeach()
  endforeach()
endif()
