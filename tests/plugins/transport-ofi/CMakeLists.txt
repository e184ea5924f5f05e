# The sanitizers cannot see into libfabric.
if(NOT TARGET transport-ofi OR TESSERA_SANITIZE)
  return()
endif()

# Only silence tells of a death, so those tests last as long as the timeout. The two that open more than a hundred
# endpoints, each with libfabric's buffers, run in scripts/test-systems.
set(suite transport-conformance $<TARGET_FILE:transport-ofi> ofi.provider=tcp)
add_test(NAME conformance.ofi COMMAND ${suite} --gtest_filter=-Death.*:*AtAnyMoment:*EachOfManySenders*)
add_test(NAME conformance.ofi.deaths COMMAND ${suite} ofi.link_timeout=4 --gtest_filter=Death.Of*)
set_tests_properties(conformance.ofi conformance.ofi.deaths PROPERTIES TIMEOUT 300)

tessera_mpi_test(rdma SOURCES rdma_test.cpp RANKS)
set(over_ofi --mca transport ofi --mca ofi.provider tcp)
tessera_mpi_job(rdma.ofi rdma * -n 2 ${over_ofi})
tessera_mpi_job(point-to-point.ofi point-to-point * -n 2 ${over_ofi})
tessera_mpi_job(one-sided.ofi one-sided Of/Accesses.* -n 3 ${over_ofi})
