tessera_mpi_test(collectives SOURCES calls_test.cpp RANKS 1 2 7)

add_executable(collective-algorithms-test algorithms_test.cpp cost_model_test.cpp simulation.cpp)
target_link_libraries(collective-algorithms-test PRIVATE mpi-base mpi-engine mpi-objects mpi-services GTest::gtest_main)
set_target_properties(collective-algorithms-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME mpi.collective-algorithms COMMAND collective-algorithms-test)

# The tests that are left out expect the order of a single node.
tessera_hydra_job(collectives.three-nodes collectives -*BetweenGroups*:*SameBits*
                  -hosts 127.0.0.1:2,127.0.0.2:3,127.0.0.3:1 -n 6)
