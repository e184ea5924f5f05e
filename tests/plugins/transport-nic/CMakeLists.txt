if(WIN32)
  return()
endif()

add_library(transport-nic MODULE nic_posix.cpp)
target_compile_definitions(transport-nic PRIVATE SHM_PLUGIN="$<TARGET_FILE:transport-shm>")
target_link_libraries(transport-nic PRIVATE tessera-plugin-api ${CMAKE_DL_LIBS})
set_target_properties(transport-nic PROPERTIES PREFIX "")
add_dependencies(transport-nic transport-shm)

add_test(NAME conformance.transport-nic
  COMMAND transport-conformance $<TARGET_FILE:transport-nic> --gtest_filter=Transfers.*:Disconnect.*:Closed.*)
foreach(one only_get only_put)
  add_test(NAME conformance.transport-nic.${one}
    COMMAND transport-conformance $<TARGET_FILE:transport-nic> nic.fault=${one} --gtest_filter=Transfers.*)
endforeach()

foreach(protocol auto get put)
  add_test(NAME mpi.point-to-point.nic.${protocol}
    COMMAND mpiexec --mca plugin_path $<TARGET_FILE_DIR:transport-nic> --mca transport nic --mca protocol ${protocol}
            -n 2 $<TARGET_FILE:mpi-point-to-point-test>)
  set_tests_properties(mpi.point-to-point.nic.${protocol} PROPERTIES TIMEOUT 300)
endforeach()

add_test(NAME mpi.one-sided.nic
  COMMAND mpiexec --mca plugin_path $<TARGET_FILE_DIR:transport-nic> --mca transport nic -n 3
          $<TARGET_FILE:mpi-one-sided-test> --gtest_filter=Of/Accesses.*)
set_tests_properties(mpi.one-sided.nic PROPERTIES TIMEOUT 300)

# The suite's test must fail on the fault, and end in good order. Its output stays out of the reports.
function(expect_caught fault test)
  add_test(NAME conformance.catches.${fault}
    COMMAND sh -c [["$@" | grep -q '^ 1 FAILED TEST$']] sh $<TARGET_FILE:transport-conformance>
            $<TARGET_FILE:transport-nic> nic.fault=${fault} --gtest_filter=${test})
endfunction()

expect_caught(claims_shared_memory Transfers.KeepToTheirOffsetAndSize)
expect_caught(closes_early Closed.ComesOnlyAfterThePeersLastFrame)
expect_caught(completes_twice Transfers.ManyAtOnceEachEndOnceAndLeaveTheLinkWhole)
expect_caught(copies_half Transfers.CopyAllOfTheirMemory)
expect_caught(denies_all Transfers.CopyAllOfTheirMemory)
expect_caught(ignores_access Transfers.WithoutTheAccessOrAfterDeregistrationAreDenied)
expect_caught(ignores_bounds Transfers.BeyondTheRegisteredMemoryAreDenied)
expect_caught(ignores_disconnect Transfers.EndSilentlyWithDisconnect)
expect_caught(ignores_offset Transfers.KeepToTheirOffsetAndSize)
expect_caught(keeps_stale_keys Transfers.WithoutTheAccessOrAfterDeregistrationAreDenied)
