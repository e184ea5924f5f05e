find_package(GTest REQUIRED)

add_library(mpi-test-harness STATIC harness.cpp)
target_include_directories(mpi-test-harness PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(mpi-test-harness PUBLIC mpi GTest::gtest)

# tessera_mpi_test(NAME SOURCES file... RANKS count... [TRANSPORTS name...] [THREADS])
# Builds mpi-NAME-test, and runs it as the tests mpi.NAME.TRANSPORT.RANKS; by default over both shm and tcp.
# THREADS asks for MPI_THREAD_MULTIPLE.
function(tessera_mpi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg THREADS "" "SOURCES;RANKS;TRANSPORTS")
  if(NOT arg_TRANSPORTS)
    set(arg_TRANSPORTS shm tcp)
  endif()
  set(program mpi-${name}-test)
  add_executable(${program})
  tessera_sources(${program} ${arg_SOURCES})
  target_link_libraries(${program} PRIVATE mpi-test-harness)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  foreach(transport IN LISTS arg_TRANSPORTS)
    foreach(ranks IN LISTS arg_RANKS)
      add_test(NAME mpi.${name}.${transport}.${ranks}
        COMMAND mpiexec --mca transport ${transport} -n ${ranks} $<TARGET_FILE:${program}>
                $<$<BOOL:${arg_THREADS}>:--threads>
        COMMAND_EXPAND_LISTS)
      set_tests_properties(mpi.${name}.${transport}.${ranks} PROPERTIES TIMEOUT 300)
    endforeach()
  endforeach()
endfunction()

add_executable(mpi-engine-test engine/credit_test.cpp engine/engine_test.cpp objects/context_blocks_test.cpp)
target_link_libraries(mpi-engine-test PRIVATE mpi-base mpi-engine GTest::gtest_main)
add_test(NAME mpi.engine COMMAND mpi-engine-test)

tessera_mpi_test(point-to-point SOURCES point_to_point_test.cpp RANKS 1 2 5)
tessera_mpi_test(costs SOURCES costs_test.cpp RANKS)
tessera_mpi_test(protocols SOURCES protocols_test.cpp RANKS)
tessera_mpi_test(progress SOURCES progress_test.cpp RANKS 2)
tessera_mpi_test(repeated-messages SOURCES repeated_messages_test.cpp RANKS)
tessera_mpi_test(threads SOURCES threads_test.cpp RANKS 2 3 THREADS)

# tessera_mpi_job(NAME PROGRAM FILTER FLAG...) runs some of a program's tests once more, with other flags for mpiexec.
function(tessera_mpi_job name program filter)
  add_test(NAME mpi.${name} COMMAND mpiexec ${ARGN} $<TARGET_FILE:mpi-${program}-test> --gtest_filter=${filter})
  set_tests_properties(mpi.${name} PROPERTIES TIMEOUT 300)
endfunction()

# tessera_hydra_job(NAME PROGRAM FILTER FLAG...) does the same under Hydra, which takes each loopback address for a node.
function(tessera_hydra_job name program filter)
  if(WIN32)
    return()
  endif()
  set(script [[command -v mpiexec.mpich || (echo "Hydra is not installed" && false) || exit 77 && exec "$@"]])
  add_test(NAME mpi.${name} COMMAND sh -c ${script} sh mpiexec.mpich -launcher fork ${ARGN}
                                    $<TARGET_FILE:mpi-${program}-test> --gtest_filter=${filter})
  set_tests_properties(mpi.${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

tessera_mpi_job(costs.shm.2 costs Costs.* -n 2 --mca transport shm)
tessera_mpi_job(costs.tcp.2 costs Costs.*Budget -n 2 --mca transport tcp)
tessera_mpi_job(point-to-point.no-direct-copy point-to-point * -n 2 --mca shm.direct_copy false)
tessera_mpi_job(point-to-point.little-credit point-to-point *Random*:*EverySize* -n 3 --mca eager.budget 4KiB)
foreach(protocol eager get put)
  tessera_mpi_job(point-to-point.${protocol}.shm point-to-point * -n 2 --mca protocol ${protocol})
  tessera_mpi_job(protocols.${protocol} protocols *.${protocol} -n 2 --mca protocol ${protocol})
endforeach()
tessera_mpi_job(protocols.auto protocols *.automatic -n 2)
tessera_mpi_job(point-to-point.put.tcp point-to-point * -n 2 --mca protocol put --mca transport tcp)
tessera_mpi_job(point-to-point.always-asleep point-to-point * -n 2 --mca wait.spin 0 --mca wait.yield 0)
tessera_mpi_job(point-to-point.many-rings point-to-point *Random* -n 24)
tessera_mpi_job(repeated-messages.shm.2 repeated-messages -*OverTcp.* -n 2 --mca transport shm)
tessera_mpi_job(repeated-messages.tcp.2 repeated-messages RepeatedMessages.*:RepeatedMessagesOverTcp.* -n 2 --mca transport tcp)

if(NOT WIN32)
  tessera_mpi_job(repeated-messages.alone.tcp.2 repeated-messages AloneOverTcp.* -n 2 --mca transport tcp)
  add_executable(mpi-survivor survivor_posix.c)
  add_executable(mpi-traffic traffic_posix.cpp)
  add_executable(mpi-two-groups two_groups_posix.c)
  foreach(program mpi-survivor mpi-traffic mpi-two-groups)
    target_link_libraries(${program} PRIVATE mpi)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  endforeach()
  tessera_mpi_test(resources SOURCES resources_test_posix.cpp RANKS)
  foreach(transport shm tcp)
    tessera_mpi_job(resources.${transport}.2 resources FewRanks.* -n 2 --mca transport ${transport})
    tessera_mpi_job(resources.${transport}.5 resources FewRanks.* -n 5 --mca transport ${transport})
  endforeach()
  tessera_mpi_job(resources.128 resources *CompleteAnAllToAll -n 128)
  # So many sanitized processes would take most of a machine's memory.
  if(NOT TESSERA_SANITIZE)
    tessera_mpi_job(resources.256 resources *PrivateMemory:*Repeated* -n 256)
    tessera_mpi_job(costs.256 costs CostsOfManyRanks.* -n 256)
  endif()
endif()

find_program(VALGRIND valgrind)
if(VALGRIND AND NOT TESSERA_SANITIZE AND NOT WIN32)
  foreach(transport shm tcp)
    tessera_mpi_job(point-to-point.valgrind.${transport} point-to-point *Matched*:*Persistent*:*Cancelled*:*Allocated*
                    -n 2 --mca transport ${transport} ${VALGRIND} -q --leak-check=full --error-exitcode=9)
  endforeach()
endif()

tessera_mpi_test(objects RANKS 1 5 SOURCES
  objects/caching_test.cpp
  objects/communicators_test.cpp
  objects/groups_test.cpp
  objects/topologies_test.cpp
)

add_executable(mpi-dynamic-peer dynamic/peer.c)
target_link_libraries(mpi-dynamic-peer PRIVATE mpi)
set_target_properties(mpi-dynamic-peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
tessera_mpi_test(dynamic RANKS 3 SOURCES dynamic/dynamic_test.cpp)
target_compile_definitions(mpi-dynamic-test PRIVATE PEER_PROGRAM="$<TARGET_FILE:mpi-dynamic-peer>")
add_dependencies(mpi-dynamic-test mpi-dynamic-peer)
add_subdirectory(collectives)
tessera_mpi_test(datatypes RANKS 2
  SOURCES datatypes/datatypes_test.cpp datatypes/operations_test.cpp datatypes/random_type.cpp)
add_subdirectory(files)
add_subdirectory(one_sided)
add_subdirectory(bindings)
