tessera_mpi_test(one-sided SOURCES accesses_test.cpp errors_test.cpp lock_order_test.cpp RANKS 1 4)
tessera_mpi_job(one-sided.no-direct-copy one-sided * -n 2 --mca shm.direct_copy false)

# Near and far ranks meet at the same locks.
tessera_hydra_job(one-sided.two-nodes one-sided * -hosts 127.0.0.1:2,127.0.0.2:2 -n 4)
