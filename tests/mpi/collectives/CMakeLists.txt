tessera_mpi_test(collectives SOURCES calls_test.cpp RANKS 1 2 7)

add_executable(collective-algorithms-test algorithms_test.cpp cost_model_test.cpp simulation.cpp)
target_link_libraries(collective-algorithms-test PRIVATE mpi-base mpi-engine mpi-objects mpi-services GTest::gtest_main)
set_target_properties(collective-algorithms-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME mpi.collective-algorithms COMMAND collective-algorithms-test)

# The tests that are left out expect the order of a single node.
tessera_hydra_job(collectives.three-nodes collectives -*BetweenGroups*:*SameBits*
                  -hosts 127.0.0.1:2,127.0.0.2:3,127.0.0.3:1 -n 6)

# Relacy switches stacks by itself, which the sanitizers cannot follow.
if(NOT WIN32 AND NOT TESSERA_SANITIZE)
  find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp)
  if(RELACY_INCLUDE_DIR)
    add_executable(collective-flags-model flags_model_posix.cpp)
    target_include_directories(collective-flags-model PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(collective-flags-model SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
    # A fortified longjmp refuses to change stacks.
    target_compile_options(collective-flags-model PRIVATE -U_FORTIFY_SOURCE)
    set_target_properties(collective-flags-model PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME mpi.collective-flags-model COMMAND collective-flags-model)
  endif()
endif()
