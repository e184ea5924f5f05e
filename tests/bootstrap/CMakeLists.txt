add_library(bootstrap-folder MODULE ${PROJECT_SOURCE_DIR}/examples/bootstrap-folder/bootstrap_folder.c)
target_link_libraries(bootstrap-folder PRIVATE tessera-plugin-api)
set_target_properties(bootstrap-folder PROPERTIES PREFIX "")

add_executable(bootstrap-conformance ${PROJECT_SOURCE_DIR}/tests/conformance/bootstrap/rank_test_posix.cpp)
target_link_libraries(bootstrap-conformance PRIVATE conformance-harness)
add_test(NAME conformance.bootstrap-pmi1
  COMMAND mpiexec --mca smpd.port 1 -n 1 $<TARGET_FILE:bootstrap-conformance> $<TARGET_FILE:bootstrap-pmi1>)

tessera_pytest(bootstrap.launchers ${CMAKE_CURRENT_SOURCE_DIR}/test_launchers.py)
tessera_pytest(bootstrap.slurm ${CMAKE_CURRENT_SOURCE_DIR}/test_under_slurm.py)
