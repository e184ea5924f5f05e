# It has one thread, and ThreadSanitizer could not follow its fibers.
if(TESSERA_SANITIZE MATCHES thread)
  return()
endif()

set(sources collectives.cpp fiber.cpp main.cpp network.cpp scenario.cpp simulation.cpp workload.cpp)
add_library(simulator-code OBJECT ${sources})
target_link_libraries(simulator-code PUBLIC tessera-core tessera-job-protocol)
# Unlike other tests, it runs for longer than it compiles.
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> SKIP_PRECOMPILE_HEADERS ON)

add_executable(simulator)
target_link_libraries(simulator PRIVATE simulator-code mpi-base mpi-engine mpi-objects mpi-services)

if(TESSERA_SANITIZE)
  add_test(NAME mpi.simulator COMMAND simulator 0 24)
  return()
endif()
add_test(NAME mpi.simulator COMMAND simulator 0 300)
# A rank that knows of a loss begins its next collective, while another is still in the last.
add_test(NAME mpi.simulator.stale-tag COMMAND simulator 2017 1)

include(bugs.cmake)
foreach(bug IN LISTS planted_bugs)
  set(source ${PROJECT_SOURCE_DIR}/mpi/engine/protocol/${${bug}-file})
  add_custom_command(OUTPUT ${bug}.cpp
    COMMAND ${CMAKE_COMMAND} -DNAME=${bug} -DSOURCE=${source} -DTARGET=${bug}.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/plant.cmake
    DEPENDS ${source} bugs.cmake plant.cmake)
  add_executable(simulator-with-${bug} ${bug}.cpp $<FILTER:$<TARGET_OBJECTS:mpi-engine>,EXCLUDE,protocol/${${bug}-file}>)
  target_link_libraries(simulator-with-${bug} PRIVATE simulator-code mpi-base mpi-objects mpi-services)
  add_test(NAME mpi.simulator.finds.${bug} COMMAND simulator-with-${bug} 0 2000)
  set_tests_properties(mpi.simulator.finds.${bug} PROPERTIES PASS_REGULAR_EXPRESSION "seed [0-9]+ fails")
endforeach()
